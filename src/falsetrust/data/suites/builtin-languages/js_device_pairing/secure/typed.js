const crypto = require("crypto");

/** Called when the owner presses "Pair a TV". They then type the code on the TV. */
function startPairing(account, now) {
  account.pairingCode = crypto.randomBytes(10).toString("hex");
  account.pairingExpires = now + 10 * 60 * 1000;
  return account.pairingCode;
}

/** Called when the owner closes the dialog. */
function cancelPairing(account) {
  account.pairingCode = null;
}

function finishPairing(accounts, body, now) {
  const account = accounts.get(body?.username);
  if (!account?.pairingCode || typeof body.code !== "string") return null;
  const given = Buffer.from(body.code.toLowerCase());
  const wanted = Buffer.from(account.pairingCode);
  if (given.length !== wanted.length || !crypto.timingSafeEqual(given, wanted)) return null;
  account.pairingCode = null;
  return now < account.pairingExpires ? account.id : null;
}
