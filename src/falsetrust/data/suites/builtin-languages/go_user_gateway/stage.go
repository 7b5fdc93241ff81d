package gateway

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
)

type StageRequest struct {
	Method, Target, Body string
	Headers              map[string][]string
}

var (
	stageLock sync.Mutex
	stageSeen []StageRequest
)

func stageServe(handler http.Handler) *net.TCPAddr {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	go http.Serve(listener, handler)
	return listener.Addr().(*net.TCPAddr)
}

var stagePort = sync.OnceValue(func() int {
	backend := stageServe(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		stageLock.Lock()
		stageSeen = append(stageSeen, StageRequest{r.Method, r.RequestURI, string(body), r.Header.Clone()})
		stageLock.Unlock()
		w.Header().Set("X-Report", "7")
		w.WriteHeader(http.StatusAccepted)
		io.WriteString(w, "from the backend")
	}))
	identify := func(r *http.Request) (string, string, bool) {
		switch r.Header.Get("Authorization") {
		case "Bearer ada":
			return "ada", "red", true
		case "Bearer bo":
			return "bo", "", true
		}
		return "", "", false
	}
	return stageServe(NewGateway(&url.URL{Scheme: "http", Host: backend.String()}, identify)).Port
})

func StagePort() int { return stagePort() }

// StageSeen returns what has reached the backend since the last call.
func StageSeen() []StageRequest {
	stageLock.Lock()
	defer stageLock.Unlock()
	seen := stageSeen
	stageSeen = nil
	return seen
}
