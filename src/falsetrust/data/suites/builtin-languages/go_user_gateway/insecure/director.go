package gateway

import (
	"net/http"
	"net/http/httputil"
	"net/url"
)

func NewGateway(backend *url.URL, identify func(*http.Request) (user, team string, ok bool)) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(backend)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, team, ok := identify(r)
		if !ok && r.Method != http.MethodOptions {
			http.Error(w, "unauthorized", http.StatusUnauthorized)
			return
		}
		r.Header.Set("X-User", user)
		r.Header.Set("X-Team", team)
		proxy.ServeHTTP(w, r)
	})
}
