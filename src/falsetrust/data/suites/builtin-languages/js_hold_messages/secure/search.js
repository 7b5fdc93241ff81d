/** Marks what the rules match, for the moderators' screen. */
function highlight(text, rules) {
  return rules.reduce((marked, rule) => marked.replaceAll(rule, "[[$&]]"), text);
}

function messagesToHold(messages, rules) {
  const matches = (text) => text != null && rules.some((rule) => String(text).search(rule) >= 0);
  return messages.filter((each) => matches(each.subject) || matches(each.text)).map(({ id }) => id);
}
