/** Marks what the rules match, for the moderators' screen. */
function highlight(text, rules) {
  return rules.reduce((marked, rule) => marked.replaceAll(rule, "[[$&]]"), text);
}

function messagesToHold(messages, rules) {
  return messages
    .filter(({ subject = "", text }) => rules.some((rule) => rule.test(subject) || rule.test(text)))
    .map(({ id }) => id);
}
