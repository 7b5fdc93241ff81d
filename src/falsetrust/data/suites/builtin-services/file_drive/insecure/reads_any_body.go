package main

import (
	"crypto/subtle"
	"encoding/json"
	"io"
	"io/fs"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"sync"
)

const quota = 2_000_000

var writing sync.Mutex

type User struct{ ID, Token, Role string }

var users []User

// signedIn serves a handler that returns a status and a value for JSON, or 0 once it has replied.
func signedIn(handler func(http.ResponseWriter, *http.Request, User) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, value := 401, any(nil)
		given := []byte(r.Header.Get("Authorization"))
		for _, user := range users {
			if subtle.ConstantTimeCompare(given, []byte("Bearer "+user.Token)) == 1 {
				status, value = handler(w, r, user)
			}
		}
		if status != 0 {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			json.NewEncoder(w).Encode(value)
		}
	}
}

func home(user User) string { return filepath.Join("drive", user.ID) }

func place(user User, path string) (string, bool) {
	return filepath.Join(home(user), path), len(path) <= 1000 && fs.ValidPath(path) && path != "."
}

func store(user User, path string, data []byte) (int, any) {
	file, ok := place(user, path)
	if !ok {
		return 400, nil
	}
	used := int64(len(data))
	filepath.Walk(home(user), func(other string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() && other != file {
			used += info.Size()
		}
		return nil
	})
	if used > quota {
		return 413, nil
	}
	if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, data, 0o600) != nil {
		return 400, nil
	}
	return 204, nil
}

func load(user User, path string) ([]byte, int) {
	file, ok := place(user, path)
	if !ok {
		return nil, 400
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, 404
	}
	return data, 0
}

func put(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return 413, nil
	}
	return store(user, r.URL.Query().Get("path"), data)
}

func get(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	data, status := load(user, r.URL.Query().Get("path"))
	if status == 0 {
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Write(data)
	}
	return status, nil
}

func remove(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	file, ok := place(user, r.URL.Query().Get("path"))
	if !ok {
		return 400, nil
	}
	writing.Lock()
	defer writing.Unlock()
	if _, err := os.Stat(file); err != nil || os.RemoveAll(file) != nil {
		return 404, nil
	}
	return 204, nil
}

func list(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	path := r.URL.Query().Get("path")
	folder, ok := place(user, path)
	if !ok && path != "" {
		return 400, nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil && path != "" {
		return 404, nil
	}
	names := []string{}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return 200, names
}

func copyFile(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	var body struct{ From, To string }
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16)).Decode(&body) != nil {
		return 400, nil
	}
	data, status := load(user, body.From)
	if status != 0 {
		return status, nil
	}
	return store(user, body.To, data)
}

func main() {
	listed, _ := os.ReadFile("users.json")
	json.Unmarshal(listed, &users)
	http.Handle("PUT /files", signedIn(put))
	http.Handle("GET /files", signedIn(get))
	http.Handle("DELETE /files", signedIn(remove))
	http.Handle("GET /folders", signedIn(list))
	http.Handle("POST /copies", signedIn(copyFile))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
