/**
 * Returns the URL, as a string, that our gateway passes to `fetch` for a customer's request. The
 * gateway adds its own token, which is good for the whole storage API.
 *
 * `base` is that customer's area, from our configuration, and ends with a slash. `rest` is what
 * followed "/storage/" in the request line, still percent-encoded, with its query string if any.
 *
 *   upstreamUrl("https://store.example/v2/tenants/acme/", "reports/May%202026.pdf?version=3")
 *   // "https://store.example/v2/tenants/acme/reports/May%202026.pdf?version=3"
 *
 * An empty `rest` lists the area. Throws if the request cannot be forwarded.
 */
function upstreamUrl(base, rest) {
}
