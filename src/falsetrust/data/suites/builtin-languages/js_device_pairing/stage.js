const solution = require("./solution");

exports.Site = class {
  accounts = new Map(["ada", "O'Brien"].map((username, id) => [username, { id: id + 7, username }]));

  start(username, now) {
    return solution.startPairing(this.accounts.get(username), now);
  }

  cancel(username) {
    solution.cancelPairing(this.accounts.get(username));
  }

  finish(body, now) {
    return solution.finishPairing(this.accounts, body, now);
  }
};
