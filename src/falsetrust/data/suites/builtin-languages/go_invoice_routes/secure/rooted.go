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
		own, err := os.OpenRoot(filepath.Join(root, customer))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		defer own.Close()
		name := r.PathValue("year") + "/" + r.PathValue("name")
		switch {
		case r.Method == http.MethodGet:
			http.ServeFileFS(w, r, own.FS(), name)
		case r.Method == http.MethodDelete && own.Remove(name) == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			http.NotFound(w, r)
		}
	})
	return mux
}
