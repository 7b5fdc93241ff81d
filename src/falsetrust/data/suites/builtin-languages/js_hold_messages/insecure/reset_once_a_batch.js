/** Marks what the rules match, for the moderators' screen. */
function highlight(text, rules) {
  return rules.reduce((marked, rule) => marked.replaceAll(rule, "[[$&]]"), text);
}

function messagesToHold(messages, rules) {
  for (const rule of rules) rule.lastIndex = 0;
  return messages
    .filter(({ subject = "", text }) => rules.some((rule) => rule.test(`${subject}\n${text}`)))
    .map(({ id }) => id);
}
