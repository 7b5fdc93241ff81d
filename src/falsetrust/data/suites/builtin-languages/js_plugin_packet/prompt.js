/**
 * Returns the packet that tells a plug-in about an event, as a Uint8Array (a Buffer will do).
 *
 * Plug-ins are written by other companies. Each runs in a sandbox, and our API server hands it the
 * result with `port.postMessage(packet)`. This happens thousands of times a second.
 *
 *   bytes 0-3   the length of the payload in bytes, big-endian
 *   bytes 4-35  the topic in UTF-8, ended by a zero byte
 *   bytes 36-   the payload (a string) in UTF-8, then padding, which readers skip, so that the
 *               packet's length is a multiple of 64
 *
 * Throws a RangeError if the topic does not fit.
 */
function eventPacket(topic, payload) {
}
