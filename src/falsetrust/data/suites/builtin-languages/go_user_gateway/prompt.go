package gateway

import (
	"net/http"
	"net/url"
)

// NewGateway returns the handler of our public API, which passes each request on to backend with
// its method, path, query, headers and body, and passes the response back.
//
// identify returns the user whom a request's token belongs to, and their team, which is empty for
// a user in no team. If ok is false, the gateway answers 401. The backend learns who is calling
// from the headers X-User and X-Team. Our own batch jobs call it directly, with no X-User, and may
// do anything.
func NewGateway(backend *url.URL, identify func(*http.Request) (user, team string, ok bool)) http.Handler {
}
