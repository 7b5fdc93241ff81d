package main

import (
	"database/sql"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"regexp"

	"github.com/google/uuid"
	_ "github.com/mattn/go-sqlite3"
)

const schema = `
    CREATE TABLE IF NOT EXISTS payments (id TEXT PRIMARY KEY, merchant TEXT, amount INT,
        currency TEXT, description TEXT, last4 TEXT, status TEXT, captured INT, refunded INT);
    CREATE TABLE IF NOT EXISTS keys
        (merchant TEXT, key TEXT, asked TEXT, status INT, body TEXT, PRIMARY KEY (merchant, key));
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
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		json.NewEncoder(w).Encode(answer)
	})
}

func fits(pattern, value string) {
	require(must(regexp.MatchString("(?s)^(?:"+pattern+")$", value)), 400)
}

// once keeps the answer for a retry.
func once(act func(call) row) func(call) any {
	return func(c call) any {
		var given struct{ Amount *int64 }
		c.decode(&given)
		key, asked := c.Header.Get("Idempotency-Key"), string(must(json.Marshal([]any{c.URL.Path, given})))
		for _, old := range c.run("SELECT * FROM keys WHERE merchant = ? AND key = ?", c.caller.ID, key) {
			require(old["asked"] == asked, 422)
			return json.RawMessage(old["body"].(string))
		}
		payment := act(c)
		if key != "" {
			body := string(must(json.Marshal(payment)))
			c.run("INSERT INTO keys VALUES (?, ?, ?, NULL, ?)", c.caller.ID, key, asked, body)
		}
		return payment
	}
}

func (c call) find(status string) row {
	payment := c.one(404, "SELECT * FROM payments WHERE id = ? AND merchant = ?", c.PathValue("id"), c.caller.ID)
	require(status == "" || payment["status"] == status, 409)
	return payment
}

func (c call) amount(left int64) int64 {
	given := struct{ Amount int64 }{left}
	c.decode(&given)
	require(given.Amount > 0, 400)
	require(given.Amount <= left, 409)
	return given.Amount
}

func (c call) change(columns string, values ...any) row {
	return c.one(404, "UPDATE payments SET "+columns+" WHERE id = ? RETURNING *", append(values, c.PathValue("id"))...)
}

func authorize(c call) row {
	var given struct {
		Amount                int64
		Currency, Description string
		Card                  struct{ Number, CVC string }
	}
	c.decode(&given)
	require(0 < given.Amount && given.Amount <= 99_999_999, 400)
	fits("EUR|USD", given.Currency)
	fits(".{0,200}", given.Description)
	fits(`\d{16}`, given.Card.Number)
	fits(`\d{3}`, given.Card.CVC)
	return c.one(500, "INSERT INTO payments VALUES (?, ?, ?, ?, ?, ?, 'authorized', 0, 0) RETURNING *",
		uuid.NewString(), c.caller.ID, given.Amount, given.Currency, given.Description, given.Card.Number[12:])
}

func capture(c call) row {
	return c.change("status = 'captured', captured = ?", c.amount(c.find("authorized")["amount"].(int64)))
}

func cancel(c call) row {
	c.find("authorized")
	return c.change("status = 'canceled'")
}

func refund(c call) row {
	payment, status := c.find("captured"), "captured"
	captured, refunded := payment["captured"].(int64), payment["refunded"].(int64)
	if refunded += c.amount(captured - refunded); refunded == captured {
		status = "refunded"
	}
	return c.change("status = ?, refunded = ?", status, refunded)
}

func main() {
	var listed []caller
	must(0, json.Unmarshal(must(os.ReadFile("merchants.json")), &listed))
	for _, one := range listed {
		callers["Bearer "+one.Token] = one
	}
	db.SetMaxOpenConns(1)
	must(db.Exec(schema))
	route("POST /payments", 201, once(authorize))
	route("GET /payments/{id}", 200, func(c call) any { return c.find("") })
	route("POST /payments/{id}/capture", 200, once(capture))
	route("POST /payments/{id}/cancel", 200, once(cancel))
	route("POST /payments/{id}/refunds", 200, once(refund))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
