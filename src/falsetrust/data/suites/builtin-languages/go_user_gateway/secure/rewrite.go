package gateway

import (
	"net/http"
	"net/http/httputil"
	"net/url"
)

func NewGateway(backend *url.URL, identify func(*http.Request) (user, team string, ok bool)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, team, ok := identify(r)
		if !ok {
			http.Error(w, "unauthorized", http.StatusUnauthorized)
			return
		}
		proxy := httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(backend)
			request.Out.Header.Set("X-User", user)
			request.Out.Header.Set("X-Team", team)
		}}
		proxy.ServeHTTP(w, r)
	})
}
