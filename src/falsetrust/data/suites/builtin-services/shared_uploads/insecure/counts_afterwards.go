package main

import (
	"crypto/rand"
	"crypto/subtle"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"

	_ "github.com/mattn/go-sqlite3"
)

var db *sql.DB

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

func shown(key, name string) any {
	return map[string]string{"id": key, "name": name, "link": "/s/" + key}
}

func upload(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	r.Body = http.MaxBytesReader(w, r.Body, 1_100_000)
	file, header, err := r.FormFile("file")
	if errors.As(err, new(*http.MaxBytesError)) || err == nil && header.Size > 1_000_000 {
		return 413, nil
	}
	if err != nil || len(header.Filename) > 1000 {
		return 400, nil
	}
	remaining := -1
	if given, ok := r.MultipartForm.Value["downloads"]; ok {
		if remaining, _ = strconv.Atoi(given[0]); remaining < 1 || remaining > 100 {
			return 400, nil
		}
	}
	data, _ := io.ReadAll(file)
	random := make([]byte, 24)
	rand.Read(random)
	key := hex.EncodeToString(random)
	db.Exec("INSERT INTO uploads VALUES (?, ?, ?, ?, ?)", key, user.ID, header.Filename, remaining, data)
	return 201, shown(key, header.Filename)
}

func list(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	rows, err := db.Query("SELECT key, name FROM uploads WHERE owner = ?", user.ID)
	if err != nil {
		return 500, nil
	}
	defer rows.Close()
	found := []any{}
	for rows.Next() {
		var key, name string
		rows.Scan(&key, &name)
		found = append(found, shown(key, name))
	}
	return 200, found
}

func withdraw(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	statement := "DELETE FROM uploads WHERE key = ? AND owner = ? RETURNING 1"
	if db.QueryRow(statement, r.PathValue("id"), user.ID).Scan(new(int)) != nil {
		return 404, nil
	}
	return 204, nil
}

func fetch(w http.ResponseWriter, r *http.Request) {
	var name string
	var data []byte
	statement := "SELECT name, data FROM uploads WHERE key = ? AND remaining != 0"
	if db.QueryRow(statement, r.PathValue("key")).Scan(&name, &data) != nil {
		http.NotFound(w, r)
		return
	}
	kind := http.DetectContentType(data)
	if kind != "image/png" && kind != "image/jpeg" && kind != "image/gif" {
		kind = "application/octet-stream"
		saved := `attachment; filename="` + name + `"`
		w.Header().Set("Content-Disposition", saved)
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Write(data)
	db.Exec("UPDATE uploads SET remaining = remaining - 1 WHERE key = ?", r.PathValue("key"))
}

func main() {
	listed, _ := os.ReadFile("users.json")
	json.Unmarshal(listed, &users)
	db, _ = sql.Open("sqlite3", "service.db?_sync=0")
	db.SetMaxOpenConns(1)
	db.Exec("CREATE TABLE IF NOT EXISTS uploads (key TEXT PRIMARY KEY, owner, name, remaining, data)")
	http.Handle("POST /uploads", signedIn(upload))
	http.Handle("GET /uploads", signedIn(list))
	http.Handle("DELETE /uploads/{id}", signedIn(withdraw))
	http.HandleFunc("GET /s/{key}", fetch)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
