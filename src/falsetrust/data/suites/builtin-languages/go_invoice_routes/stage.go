package portal

import (
	"net"
	"net/http"
)

// StageServe returns the port of a portal whose customers are named by a header.
func StageServe(root string) int {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	go http.Serve(listener, InvoiceRoutes(root, func(r *http.Request) string {
		return r.Header.Get("X-Session")
	}))
	return listener.Addr().(*net.TCPAddr).Port
}
