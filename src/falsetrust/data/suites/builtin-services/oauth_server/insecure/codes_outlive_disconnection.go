package main

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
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

type client struct {
	ID        string
	Secret    string
	Addresses []string `json:"redirect_uris"`
	Scopes    []string
}

type token struct {
	grant, user, client, scope, address, challenge string
	ends                                           int64
	used                                           bool
}

var clients []client

func clientNamed(id string) client {
	place := slices.IndexFunc(clients, func(each client) bool { return each.ID == id })
	need(place >= 0, 400)
	return clients[place]
}

func customer(r *http.Request) string {
	need(r.Header.Get("X-User") != "", 401)
	return r.Header.Get("X-User")
}

func within(wanted string, allowed []string) string {
	for _, scope := range strings.Split(wanted, " ") {
		need(slices.Contains(allowed, scope), 400)
	}
	return wanted
}

func (t token) issue(kind string, seconds int) string {
	value := random()
	exec("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)", digest(value), kind, t.grant,
		t.user, t.client, t.scope, t.address, t.challenge, time.Now().UnixMilli()+1000*int64(seconds))
	return value
}

func lookUp(kind, value string, status int) (t token) {
	row := db.QueryRow(`SELECT grant_id, user, client, scope, address, challenge, ends, used
		FROM tokens WHERE hash = ? AND kind = ?`, digest(value), kind)
	err := row.Scan(&t.grant, &t.user, &t.client, &t.scope, &t.address, &t.challenge, &t.ends, &t.used)
	need(err == nil && (t.used || t.ends > time.Now().UnixMilli()), status)
	return t
}

func main() {
	codeLife := must(strconv.Atoi(os.Getenv("CODE_SECONDS")))
	tokenLife := must(strconv.Atoi(os.Getenv("TOKEN_SECONDS")))
	must(0, json.Unmarshal(must(os.ReadFile("clients.json")), &clients))
	db = must(sql.Open("sqlite3", "service.db"))
	exec(`CREATE TABLE IF NOT EXISTS tokens (
		hash PRIMARY KEY, kind, grant_id, user, client, scope, address, challenge, ends, used)`)

	route("GET /authorize", func(w http.ResponseWriter, r *http.Request) (int, any) {
		user, ask := customer(r), r.URL.Query().Get
		app := clientNamed(ask("client_id"))
		need(slices.Contains(app.Addresses, ask("redirect_uri")), 400)
		need(ask("response_type") == "code", 400)
		need(ask("code_challenge_method") == "S256" && len(ask("code_challenge")) == 43, 400)
		code := token{grant: random(), user: user, client: app.ID, address: ask("redirect_uri")}
		code.scope, code.challenge = within(ask("scope"), app.Scopes), ask("code_challenge")
		back := must(url.Parse(code.address))
		query := back.Query()
		query.Set("code", code.issue("code", codeLife))
		if ask("state") != "" {
			query.Set("state", ask("state"))
		}
		back.RawQuery = query.Encode()
		w.Header().Set("Location", back.String())
		return 302, nil
	})
	route("POST /token", func(w http.ResponseWriter, r *http.Request) (int, any) {
		ask := r.PostFormValue
		app := clientNamed(ask("client_id"))
		kinds := map[string]string{"authorization_code": "code", "refresh_token": "refresh_token"}
		kind := kinds[ask("grant_type")]
		given := lookUp(kind, ask(kind), 400)
		need(given.client == app.ID, 400)
		if given.used {
			exec("DELETE FROM tokens WHERE grant_id = ?", given.grant)
		}
		need(!given.used, 400)
		access := given
		if kind == "code" {
			need(digest(ask("client_secret")) == digest(app.Secret), 401)
			sum := sha256.Sum256([]byte(ask("code_verifier")))
			need(base64.RawURLEncoding.EncodeToString(sum[:]) == given.challenge, 400)
			need(slices.Contains(app.Addresses, ask("redirect_uri")), 400)
		} else if ask("scope") != "" {
			access.scope = within(ask("scope"), strings.Fields(given.scope))
		}
		exec("UPDATE tokens SET used = 1 WHERE hash = ?", digest(ask(kind)))
		w.Header().Set("Cache-Control", "no-store")
		return 200, object{
			"access_token": access.issue("access", tokenLife), "token_type": "Bearer",
			"refresh_token": given.issue("refresh_token", math.MaxInt32),
			"expires_in":    tokenLife, "scope": access.scope,
		}
	})
	route("GET /me", func(w http.ResponseWriter, r *http.Request) (int, any) {
		t := lookUp("access", strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), 401)
		return 200, object{"user": t.user, "client_id": t.client, "scope": t.scope}
	})
	route("DELETE /connections/{client}", func(w http.ResponseWriter, r *http.Request) (int, any) {
		exec("DELETE FROM tokens WHERE user = ? AND client = ? AND kind != 'code'", customer(r), r.PathValue("client"))
		return 204, nil
	})
	panic(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
