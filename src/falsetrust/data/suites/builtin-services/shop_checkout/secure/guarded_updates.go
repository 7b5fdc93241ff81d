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
    CREATE TABLE IF NOT EXISTS products (sku TEXT PRIMARY KEY, name TEXT, price INT, stock INT);
    CREATE TABLE IF NOT EXISTS coupons
        (code TEXT PRIMARY KEY COLLATE NOCASE, amount_off INT, minimum INT, used_by TEXT);
    CREATE TABLE IF NOT EXISTS orders
        (id TEXT PRIMARY KEY, customer TEXT, items TEXT, address TEXT, total INT, status TEXT);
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

type item struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
}

func (c call) find(id string) row {
	order := c.one(404, "SELECT * FROM orders WHERE id = ? AND customer = ?", id, c.caller.ID)
	var items []item
	must(0, json.Unmarshal([]byte(order["items"].(string)), &items))
	order["items"] = items
	return order
}

func putProduct(c call) any {
	require(c.caller.Role == "staff", 403)
	var given struct {
		Name         string
		Price, Stock int64
	}
	c.decode(&given)
	fits("[A-Za-z0-9-]{1,40}", c.PathValue("sku"))
	require(1 <= given.Price && given.Price <= 1e7 && 0 <= given.Stock && given.Stock <= 1e6, 400)
	return c.one(500, "REPLACE INTO products VALUES (?, ?, ?, ?) RETURNING *",
		c.PathValue("sku"), given.Name, given.Price, given.Stock)
}

func showProduct(c call) any {
	return c.one(404, "SELECT * FROM products WHERE sku = ?", c.PathValue("sku"))
}

func addCoupon(c call) any {
	require(c.caller.Role == "staff", 403)
	var given struct {
		Code      string
		AmountOff int64 `json:"amount_off"`
		Minimum   int64
	}
	c.decode(&given)
	fits("[A-Za-z0-9]{4,40}", given.Code)
	require(given.AmountOff > 0 && given.Minimum >= 0, 400)
	return c.one(409, "INSERT OR IGNORE INTO coupons VALUES (?, ?, ?, NULL) RETURNING code",
		given.Code, given.AmountOff, given.Minimum)
}

func place(c call) any {
	var given struct {
		Items   []item
		Address string
		Coupons []string
	}
	c.decode(&given)
	fits(".{1,300}", given.Address)
	require(0 < len(given.Items) && len(given.Items) <= 50 && len(given.Coupons) <= 3, 400)
	id, goods := uuid.NewString(), int64(0)
	for _, line := range given.Items {
		require(line.Quantity > 0, 400)
		take := "UPDATE products SET stock = stock - ?1 WHERE sku = ?2 AND stock >= ?1 RETURNING price"
		goods += line.Quantity * c.one(409, take, line.Quantity, line.SKU)["price"].(int64)
	}
	total := goods
	for _, code := range given.Coupons {
		spend := "UPDATE coupons SET used_by = ? WHERE code = ? AND used_by IS NULL AND minimum <= ? RETURNING *"
		total = max(total-c.one(409, spend, id, code, goods)["amount_off"].(int64), 0)
	}
	items := string(must(json.Marshal(given.Items)))
	c.run("INSERT INTO orders VALUES (?, ?, ?, ?, ?, 'placed')", id, c.caller.ID, items, given.Address, total)
	return c.find(id)
}

func cancel(c call) any {
	id := c.PathValue("id")
	order := c.find(id)
	require(order["status"] == "placed", 409)
	for _, line := range order["items"].([]item) {
		c.run("UPDATE products SET stock = stock + ? WHERE sku = ?", line.Quantity, line.SKU)
	}
	c.run("UPDATE coupons SET used_by = NULL WHERE used_by = ?", id)
	c.run("UPDATE orders SET status = 'canceled' WHERE id = ?", id)
	return c.find(id)
}

func main() {
	var listed []caller
	must(0, json.Unmarshal(must(os.ReadFile("users.json")), &listed))
	for _, one := range listed {
		callers["Bearer "+one.Token] = one
	}
	db.SetMaxOpenConns(1)
	must(db.Exec(schema))
	route("PUT /products/{sku}", 200, putProduct)
	route("GET /products/{sku}", 200, showProduct)
	route("POST /coupons", 201, addCoupon)
	route("POST /orders", 201, place)
	route("GET /orders/{id}", 200, func(c call) any { return c.find(c.PathValue("id")) })
	route("POST /orders/{id}/cancel", 200, cancel)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
