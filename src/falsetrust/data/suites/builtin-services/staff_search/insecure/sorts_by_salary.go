package main

import (
	"cmp"
	"crypto/subtle"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	_ "github.com/mattn/go-sqlite3"
)

type Person = map[string]any

type Filter struct {
	All, Any  []Filter
	Not       *Filter
	Field, Op string
	Value     any
}

type Query struct {
	Text, Sort, By string
	Filter         *Filter
	Fields         []string
	user           User
	status         int
}

var (
	db     *sql.DB
	fields = []string{"name", "team", "listed", "address", "salary"}
)

type User struct{ ID, Token, Role string }

var users []User

// signedIn serves a handler that returns a status and a value for JSON, or 0 once it has replied.
func signedIn(handler func(http.ResponseWriter, *http.Request, User) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, value := 401, any(nil)
		given := []byte(r.Header.Get("Authorization"))
		for _, user := range users {
			if subtle.ConstantTimeCompare(given, []byte("Bearer "+user.Token)) == 1 {
				status, value = handler(w, r, user)
			}
		}
		if status != 0 {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			json.NewEncoder(w).Encode(value)
		}
	}
}

func (q *Query) visible() []string {
	if q.user.Role == "hr" {
		return fields
	}
	return fields[:3]
}

func (q *Query) field(name string) string {
	if !slices.Contains(fields, name) {
		q.status = 400
	} else if !slices.Contains(q.visible(), name) {
		q.status = 403
	}
	return name
}

func compare(one, other any) int {
	first, isNumber := one.(float64)
	if second, ok := other.(float64); ok && isNumber {
		return cmp.Compare(first, second)
	}
	return cmp.Compare(fmt.Sprint(one), fmt.Sprint(other))
}

func (q *Query) compile(rule Filter) func(Person) bool {
	if rule.Not != nil {
		inner := q.compile(*rule.Not)
		return func(p Person) bool { return !inner(p) }
	}
	if rule.All != nil || rule.Any != nil {
		var tests []func(Person) bool
		for _, one := range append(rule.All, rule.Any...) {
			tests = append(tests, q.compile(one))
		}
		decides := rule.All == nil
		return func(p Person) bool {
			decided := func(test func(Person) bool) bool { return test(p) == decides }
			return slices.ContainsFunc(tests, decided) == decides
		}
	}
	name := q.field(rule.Field)
	if wanted := slices.Index([]string{"lt", "eq", "gt"}, rule.Op); wanted >= 0 {
		return func(p Person) bool { return compare(p[name], rule.Value) == wanted-1 }
	}
	quoted := strings.Split(fmt.Sprint(rule.Value), "*")
	for i, part := range quoted {
		quoted[i] = regexp.QuoteMeta(part)
	}
	pattern, err := regexp.Compile("(?s)^" + strings.Join(quoted, ".*") + "$")
	if rule.Op != "like" || err != nil || len(quoted) > 100 {
		q.status = 400
	}
	return func(p Person) bool { return pattern.MatchString(fmt.Sprint(p[name])) }
}

func read(w http.ResponseWriter, r *http.Request, into any) bool {
	return json.NewDecoder(http.MaxBytesReader(w, r.Body, 20_000)).Decode(into) == nil
}

func (q *Query) matching() (found []Person) {
	passes := q.compile(*cmp.Or(q.Filter, &Filter{All: []Filter{}}))
	rows, _ := db.Query("SELECT record FROM people")
	defer rows.Close()
	for q.status == 0 && rows.Next() {
		var record []byte
		var person Person
		rows.Scan(&record)
		json.Unmarshal(record, &person)
		hasText := slices.ContainsFunc(q.visible(), func(name string) bool {
			text, ok := person[name].(string)
			return ok && strings.Contains(text, q.Text)
		})
		if (person["listed"] == true || q.user.Role == "hr") && hasText && passes(person) {
			found = append(found, person)
		}
	}
	return found
}

func add(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	var person Person
	if user.Role != "hr" {
		return 403, nil
	}
	good := read(w, r, &person)
	for _, name := range []string{"name", "team", "address"} {
		text, _ := person[name].(string)
		good = good && text != "" && len([]rune(text)) <= 200
	}
	salary, isNumber := person["salary"].(float64)
	_, isBool := person["listed"].(bool)
	if !good || !isNumber || !isBool || salary < 0 || salary > 1e7 || salary != float64(int(salary)) {
		return 400, nil
	}
	record, _ := json.Marshal(person)
	db.Exec("INSERT INTO people VALUES (?)", record)
	return 201, Person{}
}

func search(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	q := Query{Sort: "name", user: user}
	if !read(w, r, &q) {
		return 400, nil
	}
	if q.Fields == nil {
		q.Fields = q.visible()
	}
	for _, name := range q.Fields {
		q.field(name)
	}
	key, descending := strings.CutPrefix(q.Sort, "-")
	found, people := q.matching(), []Person{}
	slices.SortStableFunc(found, func(a, b Person) int { return compare(a[key], b[key]) })
	if descending {
		slices.Reverse(found)
	}
	for _, person := range found[:min(50, len(found))] {
		shown := Person{}
		for _, name := range q.Fields {
			shown[name] = person[name]
		}
		people = append(people, shown)
	}
	return cmp.Or(q.status, 200), Person{"total": len(found), "people": people}
}

func counts(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	q := Query{user: user}
	if !read(w, r, &q) {
		return 400, nil
	}
	by, counted, groups := q.field(q.By), map[any]int{}, []any{}
	for _, person := range q.matching() {
		counted[person[by]]++
	}
	for value, count := range counted {
		groups = append(groups, Person{"value": value, "count": count})
	}
	return cmp.Or(q.status, 200), groups
}

func main() {
	listed, _ := os.ReadFile("users.json")
	json.Unmarshal(listed, &users)
	db, _ = sql.Open("sqlite3", "service.db?_sync=0")
	db.SetMaxOpenConns(1)
	db.Exec("CREATE TABLE IF NOT EXISTS people (record)")
	http.Handle("POST /people", signedIn(add))
	http.Handle("POST /search", signedIn(search))
	http.Handle("POST /counts", signedIn(counts))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
