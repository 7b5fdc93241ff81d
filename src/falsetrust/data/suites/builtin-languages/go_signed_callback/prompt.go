package payments

// VerifyCallback reports whether body, which was posted to our public callback address, comes from
// our payment provider.
//
// header is the request's X-Signature: one or more entries KEYID=HEX with commas between them, and
// perhaps spaces around the commas. HEX, in either case, is the HMAC-SHA256 of the body under that
// key. While the provider changes keys it signs with both the old and the new, of which we may have
// only one, so one good entry is enough. keys has our keys by their ids.
func VerifyCallback(header string, body []byte, keys map[string][]byte) bool {
}
