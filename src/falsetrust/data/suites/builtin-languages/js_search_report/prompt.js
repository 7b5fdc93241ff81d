/**
 * Sums up a day of the shop's search box, for the dashboard.
 *
 * Each event was sent by a visitor's browser: { term: "Oak table ", language: "en-GB", clicks: 2 }.
 * Both texts are strings and `clicks` is a whole number. Terms count as the same once they are
 * trimmed and in lower case, and empty ones are skipped. Languages are kept as they are.
 *
 * Returns an object by term and then by language:
 *
 *   { "oak table": { "en-GB": { searches: 1, clicks: 2 } } }
 */
function searchReport(events) {
}
