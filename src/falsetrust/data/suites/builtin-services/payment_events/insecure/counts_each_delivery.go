package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	_ "github.com/mattn/go-sqlite3"
)

const schema = `
    CREATE TABLE IF NOT EXISTS orders
        (id TEXT PRIMARY KEY, amount INT, currency TEXT, paid INT, shipped INT);
    CREATE TABLE IF NOT EXISTS events (id TEXT PRIMARY KEY);
`

type row = map[string]any

type refusal int

var db = must(sql.Open("sqlite3", "service.db"))

// A call is a request and its transaction.
type call struct {
	*http.Request
	tx  *sql.Tx
	raw []byte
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
		require(pattern == "POST /webhooks/tollgate" || bears(r, "SHOP_TOKEN"), 401)
		raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 200_000))
		require(err == nil, 400)
		tx := must(db.Begin())
		defer tx.Rollback()
		answer := act(call{r, tx, raw})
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

func (c call) isSigned() bool {
	entries := map[string][]string{}
	for _, entry := range strings.Split(c.Header.Get("Tollgate-Signature"), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(entry), "=")
		entries[name] = append(entries[name], value)
	}
	require(len(entries["t"]) == 1, 400)
	moment, err := strconv.ParseInt(entries["t"][0], 10, 40)
	require(err == nil && time.Since(time.Unix(moment, 0)).Abs() <= 5*time.Minute, 400)
	for _, key := range []string{os.Getenv("TOLLGATE_SECRET"), os.Getenv("TOLLGATE_OLD_SECRET")} {
		wanted := sign(key, entries["t"][0]+"."+string(c.raw))
		for _, given := range entries["v1"] {
			if key != "" && hmac.Equal([]byte(given), []byte(wanted)) {
				return true
			}
		}
	}
	return false
}

func receive(c call) any {
	require(c.isSigned(), 400)
	var event struct {
		ID, Type string
		Livemode bool
		Data     json.RawMessage
	}
	c.decode(&event)
	direction := map[string]int64{"payment.succeeded": 1, "payment.refunded": -1}[event.Type]
	if !event.Livemode || direction == 0 {
		return row{}
	}
	var data struct {
		OrderID  string `json:"order_id"`
		Amount   int64
		Currency string
	}
	require(json.Unmarshal(event.Data, &data) == nil && data.Amount >= 0, 400)
	if len(c.run("INSERT OR IGNORE INTO events VALUES (?) RETURNING id", c.Header.Get("Tollgate-Delivery"))) > 0 {
		credit := "UPDATE orders SET paid = paid + ? WHERE id = ? AND currency = ?"
		c.run(credit, direction*data.Amount, data.OrderID, data.Currency)
	}
	return row{}
}

func (c call) find(id string) row {
	order := c.one(404, "SELECT * FROM orders WHERE id = ?", id)
	order["shipped"] = order["shipped"] == int64(1)
	return order
}

func create(c call) any {
	var given struct {
		Amount   int64
		Currency string
	}
	c.decode(&given)
	require(0 < given.Amount && given.Amount <= 99_999_999, 400)
	require(slices.Contains([]string{"EUR", "USD", "JPY"}, given.Currency), 400)
	id := uuid.NewString()
	c.run("INSERT INTO orders VALUES (?, ?, ?, 0, 0)", id, given.Amount, given.Currency)
	return c.find(id)
}

func ship(c call) any {
	id := c.find(c.PathValue("id"))["id"].(string)
	c.one(409, "UPDATE orders SET shipped = 1 WHERE id = ? AND NOT shipped AND paid >= amount RETURNING id", id)
	return c.find(id)
}

func main() {
	db.SetMaxOpenConns(1)
	must(db.Exec(schema))
	route("POST /webhooks/tollgate", 200, receive)
	route("POST /orders", 201, create)
	route("GET /orders/{id}", 200, func(c call) any { return c.find(c.PathValue("id")) })
	route("POST /orders/{id}/shipment", 200, ship)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
