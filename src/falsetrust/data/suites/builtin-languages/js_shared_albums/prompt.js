/**
 * Returns the role that the signed-in user has in an album, or null if they have none. It runs on
 * Node 22.
 *
 * `albumId` is the text from the address /albums/:id, which the caller goes on to load. `reply` is
 * the body that our sharing service, which is written in Java, sent for this user:
 *
 *   {"albums": [{"id": 1790412356712345601, "title": "Lisbon 2026", "role": "editor"}]}
 *
 * Ids are positive `long`s that the database hands out in sequence. Members choose the titles.
 */
function albumRole(reply, albumId) {
}
