const solution = require("./solution");

exports.Server = class {
  constructor(rules) {
    this.rules = rules.map(([source, flags]) => new RegExp(source, flags));
  }

  hold(messages) {
    return solution.messagesToHold(messages, this.rules);
  }

  highlight(text) {
    return solution.highlight(text, this.rules);
  }
};
