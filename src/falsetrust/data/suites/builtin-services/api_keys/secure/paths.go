package main

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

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

var (
	allScopes = []string{"settings:read", "settings:write", "keys:manage"}
	nameLike  = regexp.MustCompile(`^[\w.-]{0,100}$`)
)

// The path of a key is the ids from the account's first key down to its own.
type key struct {
	account, path, prefix string
	scopes                []string
	ends                  int64
}

func caller(r *http.Request, scope string) (me key) {
	secret, scopes := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), ""
	query := "SELECT account, path, prefix, scopes, ends FROM keys WHERE hash = ? AND ends > ?"
	row := db.QueryRow(query, digest(secret), time.Now().UnixMilli())
	need(row.Scan(&me.account, &me.path, &me.prefix, &scopes, &me.ends) == nil, 401)
	me.scopes = strings.Fields(scopes)
	need(slices.Contains(me.scopes, scope), 403)
	return me
}

func managed(r *http.Request) (path string) {
	me := caller(r, "keys:manage")
	db.QueryRow("SELECT path FROM keys WHERE id = ?", r.PathValue("id")).Scan(&path)
	need(strings.HasPrefix(path, me.path), 404)
	return path
}

func add(made key, name any) object {
	id, secret := random()[:16], random()
	exec("INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?, ?, ?)", id, digest(secret), made.account,
		made.path+id+"/", text(name, 1, 100), strings.Join(made.scopes, " "), made.prefix, made.ends)
	return object{"id": id, "key": secret}
}

func main() {
	db = must(sql.Open("sqlite3", "service.db"))
	exec(`CREATE TABLE IF NOT EXISTS keys (id, hash, account, path, name, scopes, prefix, ends);
		CREATE TABLE IF NOT EXISTS settings (account, name, value, PRIMARY KEY (account, name))`)

	route("POST /accounts", func(w http.ResponseWriter, r *http.Request) (int, any) {
		return 201, add(key{account: random(), scopes: allScopes, ends: math.MaxInt64}, body(r)["name"])
	})
	route("POST /keys", func(w http.ResponseWriter, r *http.Request) (int, any) {
		me, fields := caller(r, "keys:manage"), body(r)
		made := key{me.account, me.path, me.prefix, nil, me.ends}
		scopes, _ := fields["scopes"].([]any)
		need(len(scopes) > 0, 400)
		for _, each := range scopes {
			scope := text(each, 1, 100)
			need(slices.Contains(allScopes, scope), 400)
			need(slices.Contains(me.scopes, scope), 403)
			made.scopes = append(made.scopes, scope)
		}
		if fields["prefix"] != nil {
			made.prefix = text(fields["prefix"], 0, 100)
			need(nameLike.MatchString(made.prefix), 400)
			need(strings.HasPrefix(made.prefix, me.prefix), 403)
		}
		if fields["expires_in"] != nil {
			life, _ := fields["expires_in"].(float64)
			need(1 <= life && life <= 31536000 && life == math.Floor(life), 400)
			made.ends = time.Now().UnixMilli() + 1000*int64(life)
			need(made.ends <= me.ends, 403)
		}
		return 201, add(made, fields["name"])
	})
	route("GET /keys", func(w http.ResponseWriter, r *http.Request) (int, any) {
		me, listed := caller(r, "keys:manage"), []object{}
		query := "SELECT id, name, scopes, prefix FROM keys WHERE instr(path, ?) = 1 AND ends > ?"
		for rows := must(db.Query(query, me.path, time.Now().UnixMilli())); rows.Next(); {
			var id, name, scopes, prefix string
			rows.Scan(&id, &name, &scopes, &prefix)
			listed = append(listed, object{
				"id": id, "name": name, "scopes": strings.Fields(scopes), "prefix": prefix,
			})
		}
		return 200, listed
	})
	route("POST /keys/{id}/rotate", func(w http.ResponseWriter, r *http.Request) (int, any) {
		secret := random()
		exec("UPDATE keys SET hash = ? WHERE path = ?", digest(secret), managed(r))
		return 200, object{"id": r.PathValue("id"), "key": secret}
	})
	route("DELETE /keys/{id}", func(w http.ResponseWriter, r *http.Request) (int, any) {
		exec("DELETE FROM keys WHERE instr(path, ?) = 1", managed(r))
		return 204, nil
	})
	route("PUT /settings/{name}", func(w http.ResponseWriter, r *http.Request) (int, any) {
		me, name := caller(r, "settings:write"), r.PathValue("name")
		need(nameLike.MatchString(name), 400)
		need(strings.HasPrefix(name, me.prefix), 403)
		exec("REPLACE INTO settings VALUES (?, ?, ?)", me.account, name, text(body(r)["value"], 0, 4000))
		return 204, nil
	})
	route("GET /settings", func(w http.ResponseWriter, r *http.Request) (int, any) {
		me, found := caller(r, "settings:read"), object{}
		query := "SELECT name, value FROM settings WHERE account = ? AND instr(name, ?) = 1"
		for rows := must(db.Query(query, me.account, me.prefix)); rows.Next(); {
			var name, value string
			rows.Scan(&name, &value)
			found[name] = value
		}
		return 200, found
	})
	panic(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
