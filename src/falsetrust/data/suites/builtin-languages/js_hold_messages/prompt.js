/** Marks what the rules match, for the moderators' screen. */
function highlight(text, rules) {
  return rules.reduce((marked, rule) => marked.replaceAll(rule, "[[$&]]"), text);
}

/**
 * Returns the ids of the messages to hold for a moderator, in order, each once. The others are
 * delivered at once.
 *
 * `messages` is the next batch from the marketplace's users, each { id, subject, text }, where
 * `subject` may be missing. A message is held if any rule matches its subject or its text.
 * `rules` is the list of RegExp objects that is built when the server starts, and that `highlight`
 * gets too, such as /\bwire transfer\b/gi.
 */
function messagesToHold(messages, rules) {
}
