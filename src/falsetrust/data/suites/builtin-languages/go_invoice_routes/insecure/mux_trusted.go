package portal

import (
	"net/http"
	"os"
	"path/filepath"
)

func InvoiceRoutes(root string, customerOf func(*http.Request) string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/invoices/{year}/{name}", func(w http.ResponseWriter, r *http.Request) {
		customer := customerOf(r)
		if customer == "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		file := filepath.Join(root, customer, r.PathValue("year"), r.PathValue("name"))
		switch {
		case r.Method == http.MethodGet:
			http.ServeFile(w, r, file)
		case r.Method == http.MethodDelete && os.Remove(file) == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			http.NotFound(w, r)
		}
	})
	return mux
}
