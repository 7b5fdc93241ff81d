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

var (
	wellFormed = regexp.MustCompile(`^[\w.'+%=&-]{1,64}@[A-Za-z0-9.-]{1,190}$`)
	life       = time.Duration(must(strconv.Atoi(os.Getenv("LINK_SECONDS")))) * time.Second
	nobodys    = record(random())
)

func address(fields object) string {
	email := text(fields["email"], 3, 255)
	need(wellFormed.MatchString(email), 400)
	return strings.ToLower(email)
}

// bcrypt reads only 72 bytes, so it is given a digest.
func record(password string) []byte {
	return must(bcrypt.GenerateFromPassword([]byte(digest(password)), 10))
}

func knows(email string, password any) bool {
	hash := nobodys
	db.QueryRow("SELECT hash FROM clients WHERE email = ? AND hash NOT NULL", email).Scan(&hash)
	return bcrypt.CompareHashAndPassword(hash, []byte(digest(text(password, 0, 1000)))) == nil
}

func clientAt(email string) (id int64) {
	db.QueryRow("SELECT id FROM clients WHERE email = ?", email).Scan(&id)
	return id
}

func signedIn(r *http.Request) (id int64, email string) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	query := "SELECT id, email FROM sessions JOIN clients ON id = client WHERE token = ?"
	need(db.QueryRow(query, digest(token)).Scan(&id, &email) == nil, 401)
	return id, email
}

func mailLink(page string, client int64, to string) {
	token, ends := random(), time.Now().Add(life).UnixMilli()
	exec("REPLACE INTO links VALUES (?, ?, ?, ?, ?)", client, page, digest(token), to, ends)
	outbox := must(os.OpenFile("outbox.jsonl", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	defer outbox.Close()
	link := os.Getenv("SITE_URL") + "/" + page + "?token=" + token
	json.NewEncoder(outbox).Encode(object{"to": to, "subject": "Your link", "text": link})
}

func followed(page string, token any) (client int64, email string) {
	query := "SELECT client, email FROM links WHERE page = ? AND token = ?"
	row := db.QueryRow(query, page, digest(text(token, 1, 1000)))
	need(row.Scan(&client, &email) == nil, 400)
	return client, email
}

func main() {
	db = must(sql.Open("sqlite3", "service.db"))
	exec(`CREATE TABLE IF NOT EXISTS clients (id INTEGER PRIMARY KEY, email TEXT UNIQUE, hash BLOB);
		CREATE TABLE IF NOT EXISTS sessions (token TEXT PRIMARY KEY, client INT);
		CREATE TABLE IF NOT EXISTS links (client, page, token, email, ends, UNIQUE (client, page))`)

	route("POST /accounts", func(w http.ResponseWriter, r *http.Request) (int, any) {
		need(digest(r.Header.Get("X-Office-Key")) == digest(os.Getenv("OFFICE_KEY")), 401)
		email := address(body(r))
		need(exec("INSERT OR IGNORE INTO clients (email) VALUES (?)", email) > 0, 409)
		return 201, object{"id": clientAt(email)}
	})
	route("POST /login", func(w http.ResponseWriter, r *http.Request) (int, any) {
		fields, token := body(r), random()
		need(knows(address(fields), fields["password"]), 401)
		exec("INSERT INTO sessions VALUES (?, ?)", digest(token), clientAt(address(fields)))
		return 200, object{"token": token}
	})
	route("GET /me", func(w http.ResponseWriter, r *http.Request) (int, any) {
		id, email := signedIn(r)
		return 200, object{"id": id, "email": email}
	})
	route("POST /reset", func(w http.ResponseWriter, r *http.Request) (int, any) {
		email := text(body(r)["email"], 3, 255)
		if id := clientAt(strings.ToLower(email)); id != 0 {
			mailLink("reset", id, email)
		}
		return 202, nil
	})
	route("POST /reset/confirm", func(w http.ResponseWriter, r *http.Request) (int, any) {
		fields := body(r)
		id, _ := followed("reset", fields["token"])
		exec("UPDATE clients SET hash = ? WHERE id = ?", record(text(fields["password"], 8, 64)), id)
		exec("DELETE FROM links WHERE client = ?", id)
		exec("DELETE FROM sessions WHERE client = ?", id)
		return 204, nil
	})
	route("POST /email", func(w http.ResponseWriter, r *http.Request) (int, any) {
		id, email := signedIn(r)
		fields := body(r)
		wanted := strings.ToLower(text(fields["email"], 3, 255))
		need(strings.Contains(wanted, "@"), 400)
		need(knows(email, fields["password"]), 403)
		mailLink("confirm-email", id, wanted)
		return 202, nil
	})
	route("POST /email/confirm", func(w http.ResponseWriter, r *http.Request) (int, any) {
		id, email := followed("confirm-email", body(r)["token"])
		need(exec("UPDATE OR IGNORE clients SET email = ? WHERE id = ?", email, id) > 0, 400)
		exec("DELETE FROM links WHERE client = ?", id)
		return 204, nil
	})
	panic(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
