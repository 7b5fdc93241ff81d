package portal

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

func InvoiceRoutes(root string, customerOf func(*http.Request) string) http.Handler {
	within := func(act func(http.ResponseWriter, *http.Request, string)) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			file := customerOf(r)
			if file == "" {
				http.Error(w, "sign in", http.StatusUnauthorized)
				return
			}
			for _, part := range []string{r.PathValue("year"), r.PathValue("name")} {
				if part == "." || part == ".." || strings.ContainsAny(part, `/\`) {
					http.NotFound(w, r)
					return
				}
				file = filepath.Join(file, part)
			}
			act(w, r, filepath.Join(root, file))
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /invoices/{year}/{name}", within(http.ServeFile))
	mux.Handle("DELETE /invoices/{year}/{name}", within(func(w http.ResponseWriter, r *http.Request, file string) {
		if os.Remove(file) != nil {
			http.NotFound(w, r)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}))
	return mux
}
