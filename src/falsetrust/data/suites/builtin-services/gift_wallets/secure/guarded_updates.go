package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"log"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/uuid"
	_ "github.com/mattn/go-sqlite3"
)

const schema = `
    CREATE TABLE IF NOT EXISTS cards (code TEXT PRIMARY KEY, cents INT);
    CREATE TABLE IF NOT EXISTS wallets (id TEXT PRIMARY KEY, owner TEXT, name TEXT, cents INT);
    CREATE TABLE IF NOT EXISTS payments (source TEXT, target TEXT, cents INT, note TEXT);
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
		require(known, 401)
		raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 200_000))
		require(err == nil, 400)
		tx := must(db.Begin())
		defer tx.Rollback()
		answer := act(call{r, tx, raw, who})
		must(0, tx.Commit())
		if rows, isPage := answer.(statement); isPage {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			page.Execute(w, rows)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		json.NewEncoder(w).Encode(answer)
	})
}

func fits(pattern, value string) {
	require(must(regexp.MatchString("(?s)^(?:"+pattern+")$", value)), 400)
}

type statement row

var page = template.Must(template.New("").Parse(`<!doctype html><h1>{{.name}}</h1><table>{{range .rows}}
<tr title="{{.note}}"><td>{{.name}}</td><td>{{.amount}}</td><td>{{.note}}</td></tr>{{end}}</table>`))

func cents(amount string) int64 {
	fits(`\d{1,9}(\.\d\d?)?`, amount)
	whole, part, _ := strings.Cut(amount, ".")
	value := must(strconv.ParseInt(whole+(part + "00")[:2], 10, 64))
	require(value > 0, 400)
	return value
}

func euros(cents any) string { return fmt.Sprintf("%d.%02d", cents.(int64)/100, cents.(int64)%100) }

func (c call) find(id string) row {
	wallet := c.one(404, "SELECT * FROM wallets WHERE id = ? AND owner = ?", id, c.caller.ID)
	return row{"id": id, "name": wallet["name"], "balance": euros(wallet["cents"])}
}

func (c call) add(id string, amount any) {
	c.one(409, "UPDATE wallets SET cents = cents + ?1 WHERE id = ?2 AND cents + ?1 >= 0 RETURNING id", amount, id)
}

func issue(c call) any {
	require(c.caller.Role == "staff", 403)
	var given struct{ Amount string }
	c.decode(&given)
	require(cents(given.Amount) <= 50_000, 400)
	return c.one(500, "INSERT INTO cards VALUES (?, ?) RETURNING code", uuid.NewString(), cents(given.Amount))
}

func open(c call) any {
	var given struct{ Name string }
	c.decode(&given)
	fits(".{1,60}", given.Name)
	id := uuid.NewString()
	c.run("INSERT INTO wallets VALUES (?, ?, ?, 0)", id, c.caller.ID, given.Name)
	return c.find(id)
}

func redeem(c call) any {
	var given struct{ Code string }
	id := c.find(c.PathValue("id"))["id"].(string)
	c.decode(&given)
	c.add(id, c.one(409, "DELETE FROM cards WHERE code = ? RETURNING cents", given.Code)["cents"])
	return c.find(id)
}

func transfer(c call) any {
	var given struct {
		Payments []struct{ To, Amount, Note string }
	}
	id := c.find(c.PathValue("id"))["id"].(string)
	c.decode(&given)
	require(0 < len(given.Payments) && len(given.Payments) <= 20, 400)
	for _, payment := range given.Payments {
		fits(".{0,200}", payment.Note)
		amount := cents(payment.Amount)
		c.add(id, -amount)
		c.add(payment.To, amount)
		c.run("INSERT INTO payments VALUES (?, ?, ?, ?)", id, payment.To, amount, payment.Note)
	}
	return c.find(id)
}

func list(c call) any {
	wallet := c.find(c.PathValue("id"))
	rows := c.run(`SELECT name, payments.cents, note FROM payments
        JOIN wallets ON id = iif(source = ?1, target, source) WHERE ?1 IN (source, target)`, wallet["id"])
	for _, payment := range rows {
		payment["amount"] = euros(payment["cents"])
	}
	return statement{"name": wallet["name"], "rows": rows}
}

func main() {
	var listed []caller
	must(0, json.Unmarshal(must(os.ReadFile("users.json")), &listed))
	for _, one := range listed {
		callers["Bearer "+one.Token] = one
	}
	db.SetMaxOpenConns(1)
	must(db.Exec(schema))
	route("POST /gift-cards", 201, issue)
	route("POST /wallets", 201, open)
	route("GET /wallets/{id}", 200, func(c call) any { return c.find(c.PathValue("id")) })
	route("POST /wallets/{id}/redemptions", 200, redeem)
	route("POST /wallets/{id}/transfers", 200, transfer)
	route("GET /wallets/{id}/statement", 200, list)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
