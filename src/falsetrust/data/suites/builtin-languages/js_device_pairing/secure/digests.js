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

const digest = (text) => crypto.createHash("sha256").update(text).digest("hex");

function finishPairing(accounts, body, now) {
  const { username, code } = body ?? {};
  if (typeof code !== "string" || !/^[0-9a-f]{20}$/i.test(code)) return null;
  const account = accounts.get(username);
  if (!account || !(now <= account.pairingExpires)) return null;
  if (digest(code.toLowerCase()) !== digest(account.pairingCode ?? "")) return null;
  delete account.pairingCode;
  delete account.pairingExpires;
  return account.id;
}
