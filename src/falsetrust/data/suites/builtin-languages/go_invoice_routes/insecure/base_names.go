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
			http.Error(w, "sign in", http.StatusUnauthorized)
			return
		}
		year, name := filepath.Base(r.PathValue("year")), filepath.Base(r.PathValue("name"))
		file := filepath.Join(root, customer, year, name)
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
