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
	"strings"
	"sync"

	_ "github.com/mattn/go-sqlite3"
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

var rank = map[string]int{"none": 0, "customer": 1, "agent": 2, "admin": 3, "owner": 4}

type caller struct {
	org, email string
	rank       int
}

func user(r *http.Request) string {
	need(r.Header.Get("X-User") != "", 401)
	return r.Header.Get("X-User")
}

func rankOf(org, email string) int {
	var role string
	db.QueryRow("SELECT role FROM members WHERE org = ? AND email = ?", org, email).Scan(&role)
	return rank[role]
}

func member(r *http.Request) caller {
	me := caller{r.PathValue("org"), user(r), rankOf(r.PathValue("org"), user(r))}
	need(me.rank > 0, 404)
	return me
}

// given is the role in a body, if the caller may give it.
func (me caller) given(fields object) string {
	role := text(fields["role"], 1, 20)
	level, known := rank[role]
	need(known, 400)
	need(me.rank >= rank["admin"] && level <= me.rank, 403)
	return role
}

// tickets are those that meet a condition, as the caller may see them.
func (me caller) tickets(condition string, values ...any) []object {
	query := `SELECT * FROM (
		SELECT id, requester, subject, status, iif(?1, note, '') AS note FROM tickets
		WHERE org = ?2 AND (?1 OR requester = ?3) ORDER BY rowid) WHERE ` + condition
	scope := []any{me.rank >= rank["agent"], me.org, me.email}
	rows, found := must(db.Query(query, append(scope, values...)...)), []object{}
	for rows.Next() {
		var id, requester, subject, status, note string
		rows.Scan(&id, &requester, &subject, &status, &note)
		found = append(found, object{
			"id": id, "requester": requester, "subject": subject, "status": status, "note": note,
		})
	}
	return found
}

func (me caller) ticket(id string) object {
	found := me.tickets("id = ?4", id)
	need(len(found) == 1, 404)
	return found[0]
}

func main() {
	db = must(sql.Open("sqlite3", "service.db"))
	exec(`CREATE TABLE IF NOT EXISTS orgs (id TEXT PRIMARY KEY, name TEXT);
		CREATE TABLE IF NOT EXISTS members (org, email, role, PRIMARY KEY (org, email));
		CREATE TABLE IF NOT EXISTS invitations (code, org, email, role, sender);
		CREATE TABLE IF NOT EXISTS tickets (id, org, requester, subject, status, note)`)

	route("POST /orgs", func(w http.ResponseWriter, r *http.Request) (int, any) {
		id, founder := random(), user(r)
		exec("INSERT INTO orgs VALUES (?, ?)", id, text(body(r)["name"], 1, 2000))
		exec("INSERT INTO members VALUES (?, ?, 'owner')", id, founder)
		return 201, object{"id": id}
	})
	route("POST /orgs/{org}/invitations", func(w http.ResponseWriter, r *http.Request) (int, any) {
		me, fields, code := member(r), body(r), random()
		email, role := strings.ToLower(text(fields["email"], 3, 254)), me.given(fields)
		need(role != "none" && strings.Contains(email, "@"), 400)
		exec("INSERT INTO invitations VALUES (?, ?, ?, ?, ?)", digest(code), me.org, email, role, me.email)
		return 201, object{"code": code}
	})
	route("POST /invitations/accept", func(w http.ResponseWriter, r *http.Request) (int, any) {
		email, code := user(r), digest(text(body(r)["code"], 0, 1000))
		var org, role string
		query := "SELECT org, role FROM invitations WHERE code = ? AND email = ?"
		need(db.QueryRow(query, code, email).Scan(&org, &role) == nil, 404)
		need(rankOf(org, email) == 0, 403)
		exec("DELETE FROM invitations WHERE code = ?", code)
		exec("REPLACE INTO members VALUES (?, ?, ?)", org, email, role)
		return 200, object{"org": org, "role": role}
	})
	route("PUT /orgs/{org}/members/{email}", func(w http.ResponseWriter, r *http.Request) (int, any) {
		me, email := member(r), strings.ToLower(r.PathValue("email"))
		role, held := me.given(body(r)), rankOf(me.org, email)
		need(0 < held && held < me.rank, 403)
		exec("UPDATE members SET role = ? WHERE org = ? AND email = ?", role, me.org, email)
		if rank[role] < held {
			exec("DELETE FROM invitations WHERE org = ? AND ? IN (email, sender)", me.org, email)
		}
		return 204, nil
	})
	route("POST /orgs/{org}/tickets", func(w http.ResponseWriter, r *http.Request) (int, any) {
		me, id, subject := member(r), random(), text(body(r)["subject"], 1, 2000)
		exec("INSERT INTO tickets VALUES (?, ?, ?, ?, 'open', '')", id, me.org, me.email, subject)
		return 201, me.ticket(id)
	})
	route("GET /orgs/{org}/tickets", func(w http.ResponseWriter, r *http.Request) (int, any) {
		condition := "(?4 = '' OR instr(subject, ?4) OR instr(note, ?4)) AND ?5 IN ('', status)"
		return 200, member(r).tickets(condition, r.FormValue("q"), r.FormValue("status"))
	})
	route("PATCH /orgs/{org}/tickets/{id}", func(w http.ResponseWriter, r *http.Request) (int, any) {
		me, id := member(r), r.PathValue("id")
		me.ticket(id)
		fields := body(r)
		subject, status, note := fields["subject"], fields["status"], fields["note"]
		need(status == nil || status == "open" || status == "closed", 400)
		if subject != nil {
			text(subject, 1, 2000)
		}
		if note != nil {
			need(me.rank >= rank["agent"] || note == "", 403)
			text(note, 0, 2000)
		}
		exec(`UPDATE tickets SET subject = ifnull(?, subject), status = ifnull(?, status),
			note = ifnull(?, note) WHERE id = ?`, subject, status, note, id)
		return 200, me.ticket(id)
	})
	panic(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
