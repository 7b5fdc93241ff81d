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

/**
 * Handles POST /pair, which needs no login. `body` is the request's parsed JSON, such as
 * { "username": "ada", "code": "9f86d081884c7d659a2f" }, and `accounts` is a Map by username.
 * A new account is just { id, username }.
 *
 * Returns the id of the account that the TV is now signed in to, or null if pairing fails.
 * A code works once, until it expires. People may type it in capitals.
 */
function finishPairing(accounts, body, now) {
}
