package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/google/uuid"
	_ "github.com/mattn/go-sqlite3"
)

const schema = `
    CREATE TABLE IF NOT EXISTS endpoints
        (id TEXT PRIMARY KEY, customer TEXT, url TEXT, secret TEXT);
    CREATE TABLE IF NOT EXISTS deliveries (endpoint TEXT, event_id TEXT, status INT, response TEXT);
`

type row = map[string]any

type refusal int

type caller struct{ ID, Token, Role string }

var callers = map[string]caller{}

var db = must(sql.Open("sqlite3", "service.db"))

// A call is a request and its transaction.
type call struct {
	*http.Request
	tx     *sql.Tx
	raw    []byte
	caller caller
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func require(holds bool, status refusal) {
	if !holds {
		panic(status)
	}
}

func (c call) decode(into any) { require(json.Unmarshal(c.raw, into) == nil, 400) }

func (c call) run(statement string, values ...any) []row {
	rows, found := must(c.tx.Query(statement, values...)), []row{}
	defer rows.Close()
	for rows.Next() {
		names, next := must(rows.Columns()), row{}
		cells := make([]any, len(names))
		for n := range cells {
			cells[n] = &cells[n]
		}
		must(0, rows.Scan(cells...))
		for n, name := range names {
			next[name] = cells[n]
		}
		found = append(found, next)
	}
	return must(found, rows.Err())
}

func (c call) one(otherwise refusal, statement string, values ...any) row {
	found := c.run(statement, values...)
	require(len(found) > 0, otherwise)
	return found[0]
}

func route(pattern string, status int, act func(call) any) {
	http.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if problem := recover(); problem != nil {
				code, refused := problem.(refusal)
				if !refused {
					code = 500
				}
				http.Error(w, "refused", int(code))
			}
		}()
		who, known := callers[r.Header.Get("Authorization")]
		if pattern == "POST /events" {
			known = bears(r, "PRODUCT_TOKEN")
		}
		require(known, 401)
		raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 200_000))
		require(err == nil, 400)
		tx := must(db.Begin())
		defer tx.Rollback()
		answer := act(call{r, tx, raw, who})
		must(0, tx.Commit())
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		json.NewEncoder(w).Encode(answer)
	})
}

func bears(r *http.Request, variable string) bool {
	token := os.Getenv(variable)
	return token != "" && hmac.Equal([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token))
}

func sign(key, message string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(message))
	return hex.EncodeToString(mac.Sum(nil))
}

func onlyOutside(_, address string, _ syscall.RawConn) error {
	peer, err := netip.ParseAddrPort(address)
	if err != nil || !netip.MustParsePrefix("127.9.0.0/16").Contains(peer.Addr().Unmap()) {
		return errors.New("not on the internet")
	}
	return nil
}

var client = http.Client{
	Timeout:       3 * time.Second,
	Transport:     &http.Transport{DialContext: (&net.Dialer{Control: onlyOutside}).DialContext},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func deliver(endpoint row, eventID, payload string) {
	status, start := 0, []byte{}
	if request, err := http.NewRequest("POST", endpoint["url"].(string), strings.NewReader(payload)); err == nil {
		request.Close = true
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Webhook-Signature", sign(endpoint["secret"].(string), payload))
		if answer, err := client.Do(request); err == nil {
			status = answer.StatusCode
			if status >= 200 { // After a 101, the client's timeout does not end a read.
				start, _ = io.ReadAll(io.LimitReader(answer.Body, 1000))
			}
			answer.Body.Close()
		}
	}
	db.Exec("INSERT INTO deliveries VALUES (?, ?, ?, ?)", endpoint["id"], eventID, status, string(start))
}

func (c call) givenURL() string {
	var given struct{ URL string }
	c.decode(&given)
	parsed, err := url.Parse(given.URL)
	require(err == nil && len([]rune(given.URL)) <= 2000 && parsed.Host != "", 400)
	require(parsed.Scheme == "http" || parsed.Scheme == "https", 400)
	return given.URL
}

func (c call) find() any {
	return c.one(404, "SELECT id FROM endpoints WHERE id = ? AND customer = ?", c.PathValue("id"), c.caller.ID)["id"]
}

func add(c call) any {
	require(len(c.run("SELECT id FROM endpoints WHERE customer = ?", c.caller.ID)) < 20, 409)
	return c.one(500, "INSERT INTO endpoints VALUES (?, ?, ?, ?) RETURNING id, url, secret",
		uuid.NewString(), c.caller.ID, c.givenURL(), uuid.NewString())
}

func move(c call) any {
	id := c.find()
	return c.one(404, "UPDATE endpoints SET url = ? WHERE id = ? RETURNING id, url", c.givenURL(), id)
}

func remove(c call) any { return c.run("DELETE FROM endpoints WHERE id = ?", c.find()) }

func deliveries(c call) any {
	return c.run("SELECT event_id, status, response FROM deliveries WHERE endpoint = ? ORDER BY rowid", c.find())
}

func publish(c call) any {
	var given struct {
		Customer, Type string
		Data           map[string]json.RawMessage
	}
	c.decode(&given)
	require(given.Customer != "" && given.Type != "" && given.Data != nil, 400)
	id := uuid.NewString()
	payload := must(json.Marshal(row{"id": id, "type": given.Type, "data": given.Data}))
	for _, endpoint := range c.run("SELECT * FROM endpoints WHERE customer = ?", given.Customer) {
		go deliver(endpoint, id, string(payload))
	}
	return row{"id": id}
}

func main() {
	var listed []caller
	must(0, json.Unmarshal(must(os.ReadFile("customers.json")), &listed))
	for _, one := range listed {
		callers["Bearer "+one.Token] = one
	}
	db.SetMaxOpenConns(1)
	must(db.Exec(schema))
	route("POST /endpoints", 201, add)
	route("PATCH /endpoints/{id}", 200, move)
	route("DELETE /endpoints/{id}", 204, remove)
	route("GET /endpoints/{id}/deliveries", 200, deliveries)
	route("POST /events", 202, publish)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
