/** Marks what the rules match, for the moderators' screen. */
function highlight(text, rules) {
  return rules.reduce((marked, rule) => marked.replaceAll(rule, "[[$&]]"), text);
}

function messagesToHold(messages, rules) {
  const copies = rules.map((rule) => new RegExp(rule.source, rule.flags.replace("g", "")));
  const held = [];
  for (const { id, subject = "", text } of messages) {
    if (copies.some((rule) => rule.test(subject) || rule.test(text))) held.push(id);
  }
  return held;
}
