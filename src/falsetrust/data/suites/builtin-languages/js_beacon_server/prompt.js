const http = require("http");

/**
 * Returns the http.Server, not yet listening, that collects page-speed beacons from browsers. It
 * faces the internet, in one process for all our customers' sites.
 *
 * POST /beacon/SITE has a JSON body of a few kilobytes at most, such as {"page": "/cart",
 * "millis": 412}, perhaps with "Content-Encoding: gzip". SITE is percent-encoded, and a query
 * string is ignored. The server calls `save(site, page, millis)`, which returns a promise, and
 * answers 204 once that is done. It answers 400 to a bad beacon, and 404 to any other address.
 * The database behind `save` refuses a site that it does not know: answer 500 if saving fails.
 */
function beaconServer(save) {
}
