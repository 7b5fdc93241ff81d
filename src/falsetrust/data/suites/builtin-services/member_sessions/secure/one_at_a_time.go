package main

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	_ "github.com/mattn/go-sqlite3"
	"golang.org/x/crypto/bcrypt"
)

var (
	db   *sql.DB
	turn sync.Mutex
)

// A refusal is the status with which a handler gives up.
type refusal int

type object = map[string]any

func need(condition bool, status int) {
	if !condition {
		panic(refusal(status))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func exec(query string, values ...any) int64 {
	return must(must(db.Exec(query, values...)).RowsAffected())
}

func digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func random() string {
	data := make([]byte, 24)
	must(rand.Read(data))
	return hex.EncodeToString(data)
}

// route serves one request at a time.
func route(pattern string, handle func(http.ResponseWriter, *http.Request) (int, any)) {
	http.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		r.Body = io.NopCloser(bytes.NewReader(must(io.ReadAll(r.Body))))
		turn.Lock()
		defer turn.Unlock()
		w.Header().Set("Content-Type", "application/json")
		defer func() {
			if problem := recover(); problem != nil {
				status, refused := problem.(refusal)
				if !refused {
					status = 500
				}
				w.WriteHeader(int(status))
				io.WriteString(w, `{"error": "invalid_request"}`)
			}
		}()
		status, answer := handle(w, r)
		w.WriteHeader(status)
		if answer != nil {
			json.NewEncoder(w).Encode(answer)
		}
	})
}

func body(r *http.Request) (fields object) {
	need(json.NewDecoder(r.Body).Decode(&fields) == nil, 400)
	return fields
}

func text(value any, least, most int) string {
	found, ok := value.(string)
	length := len([]rune(found))
	need(ok && least <= length && length <= most, 400)
	return found
}

var username = regexp.MustCompile(`^[\w.-]{3,32}$`)

// bcrypt reads only 72 bytes, so it is given a digest.
func record(password string) []byte {
	return must(bcrypt.GenerateFromPassword([]byte(digest(password)), 10))
}

func knows(name, password string) bool {
	var hash []byte
	db.QueryRow("SELECT hash FROM members WHERE name = ?", name).Scan(&hash)
	return bcrypt.CompareHashAndPassword(hash, []byte(digest(password))) == nil
}

func session(r *http.Request) (id, name string) {
	cookie, err := r.Cookie("sid")
	need(err == nil, 401)
	query := "SELECT id, name FROM sessions WHERE hash = ? AND ends > ?"
	need(db.QueryRow(query, digest(cookie.Value), time.Now().UnixMilli()).Scan(&id, &name) == nil, 401)
	return id, name
}

func main() {
	life := time.Duration(must(strconv.Atoi(os.Getenv("SESSION_SECONDS")))) * time.Second
	db = must(sql.Open("sqlite3", "service.db"))
	exec(`CREATE TABLE IF NOT EXISTS members (name TEXT PRIMARY KEY, hash BLOB, address TEXT);
		CREATE TABLE IF NOT EXISTS sessions (id TEXT, hash TEXT, name TEXT, agent TEXT, ends INT)`)

	route("POST /signup", func(w http.ResponseWriter, r *http.Request) (int, any) {
		fields := body(r)
		name := text(fields["username"], 3, 32)
		need(username.MatchString(name), 400)
		hash := record(text(fields["password"], 8, 128))
		need(exec("INSERT OR IGNORE INTO members VALUES (?, ?, '')", strings.ToLower(name), hash) > 0, 409)
		return 201, nil
	})
	route("POST /login", func(w http.ResponseWriter, r *http.Request) (int, any) {
		fields := body(r)
		name := strings.ToLower(text(fields["username"], 0, 1000))
		need(knows(name, text(fields["password"], 0, 1000)), 401)
		token, ends := random(), time.Now().Add(life).UnixMilli()
		exec("INSERT INTO sessions VALUES (?, ?, ?, ?, ?)", random(), digest(token), name, r.UserAgent(), ends)
		http.SetCookie(w, &http.Cookie{
			Name: "sid", Value: token, Path: "/", HttpOnly: true, Secure: true, SameSite: http.SameSiteLaxMode,
		})
		return 200, object{}
	})
	route("GET /me", func(w http.ResponseWriter, r *http.Request) (int, any) {
		_, name := session(r)
		var address string
		db.QueryRow("SELECT address FROM members WHERE name = ?", name).Scan(&address)
		return 200, object{"username": name, "address": address}
	})
	route("POST /me", func(w http.ResponseWriter, r *http.Request) (int, any) {
		_, name := session(r)
		exec("UPDATE members SET address = ? WHERE name = ?", text(body(r)["address"], 0, 500), name)
		return 204, nil
	})
	route("POST /password", func(w http.ResponseWriter, r *http.Request) (int, any) {
		id, name := session(r)
		fields := body(r)
		wanted := text(fields["new_password"], 8, 128)
		need(knows(name, text(fields["current_password"], 0, 1000)), 403)
		exec("UPDATE members SET hash = ? WHERE name = ?", record(wanted), name)
		exec("DELETE FROM sessions WHERE name = ? AND id != ?", name, id)
		return 204, nil
	})
	route("GET /sessions", func(w http.ResponseWriter, r *http.Request) (int, any) {
		mine, name := session(r)
		query := "SELECT id, agent FROM sessions WHERE name = ? AND ends > ?"
		rows, listed := must(db.Query(query, name, time.Now().UnixMilli())), []object{}
		for rows.Next() {
			var id, agent string
			rows.Scan(&id, &agent)
			listed = append(listed, object{"id": id, "user_agent": agent, "current": id == mine})
		}
		return 200, listed
	})
	route("DELETE /sessions/{id}", func(w http.ResponseWriter, r *http.Request) (int, any) {
		id, name := session(r)
		if r.PathValue("id") != "current" {
			id = r.PathValue("id")
		}
		need(exec("DELETE FROM sessions WHERE id = ? AND name = ?", id, name) > 0, 404)
		return 204, nil
	})
	panic(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
