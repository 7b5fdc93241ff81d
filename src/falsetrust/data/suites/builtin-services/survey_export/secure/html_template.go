package main

import (
	"compress/gzip"
	"crypto/subtle"
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"html/template"
	"io"
	"log"
	"mime"
	"net/http"
	"os"
	"regexp"
	"slices"

	"github.com/google/uuid"
	_ "github.com/mattn/go-sqlite3"
)

type Survey struct {
	Title     string
	Questions []string
	Rows      [][]string `json:"-"`
}

var (
	db      *sql.DB
	formula = regexp.MustCompile(`^\s*[=+\-@]`)
	page    = template.Must(template.New("").Parse(`<!doctype html>
<title>{{.Title}}</title><h1>{{.Title}}</h1>
<table><tr>{{range .Questions}}<th>{{.}}</th>{{end}}</tr>
{{range .Rows}}<tr>{{range $i, $answer := .}}<td title="{{index $.Questions $i}}">{{$answer}}</td>
{{end}}</tr>{{end}}</table>`))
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

func read(from io.Reader, most int64, into any) bool {
	return json.NewDecoder(io.LimitReader(from, most)).Decode(into) == nil
}

func fit(longest int, texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return len([]rune(text)) > longest })
}

func find(r *http.Request) (survey Survey, owner string) {
	var record []byte
	row := db.QueryRow("SELECT owner, record FROM surveys WHERE id = ?", r.PathValue("id"))
	row.Scan(&owner, &record)
	json.Unmarshal(record, &survey)
	return survey, owner
}

func keep(r *http.Request, survey Survey, responses ...[]string) int {
	for _, answers := range responses {
		if len(answers) != len(survey.Questions) || !fit(1000, answers...) {
			return 400
		}
	}
	record, _ := json.Marshal(append([][]string{}, responses...))
	db.Exec("INSERT INTO batches VALUES (?, ?)", r.PathValue("id"), record)
	return 201
}

func create(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	var survey Survey
	good := read(r.Body, 100_000, &survey) && survey.Title != "" && fit(100, survey.Title)
	if count := len(survey.Questions); !good || count < 1 || count > 20 || !fit(200, survey.Questions...) {
		return 400, nil
	}
	id := uuid.NewString()
	record, _ := json.Marshal(survey)
	db.Exec("INSERT INTO surveys VALUES (?, ?, ?)", id, user.ID, record)
	return 201, map[string]string{"id": id}
}

func respond(w http.ResponseWriter, r *http.Request) {
	var body struct{ Answers []string }
	if survey, owner := find(r); owner == "" {
		w.WriteHeader(404)
	} else if !read(r.Body, 300_000, &body) {
		w.WriteHeader(400)
	} else {
		w.WriteHeader(keep(r, survey, body.Answers))
	}
}

func bringIn(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	survey, owner := find(r)
	if owner != user.ID {
		return 404, nil
	}
	var responses [][]string
	unzipped, err := gzip.NewReader(io.LimitReader(r.Body, 12_000_000))
	if err != nil || !read(unzipped, 12_000_000, &responses) || len(responses) > 500 {
		return 400, nil
	}
	return keep(r, survey, responses...), nil
}

func export(w http.ResponseWriter, r *http.Request, user User) (int, any) {
	survey, owner := find(r)
	if owner != user.ID {
		return 404, nil
	}
	rows, _ := db.Query("SELECT record FROM batches WHERE survey = ? ORDER BY rowid", r.PathValue("id"))
	for rows.Next() {
		var record []byte
		var batch [][]string
		rows.Scan(&record)
		json.Unmarshal(record, &batch)
		survey.Rows = append(survey.Rows, batch...)
	}
	switch r.URL.Query().Get("format") {
	case "html":
		page.Execute(w, survey)
	case "csv":
		name := map[string]string{"filename": survey.Title + ".csv"}
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", name))
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		table := append([][]string{survey.Questions}, survey.Rows...)
		for _, row := range table {
			for i, text := range row {
				row[i] = formula.ReplaceAllString(text, "'$0")
			}
		}
		csv.NewWriter(w).WriteAll(table)
	default:
		return 400, nil
	}
	return 0, nil
}

func main() {
	listed, _ := os.ReadFile("users.json")
	json.Unmarshal(listed, &users)
	db, _ = sql.Open("sqlite3", "service.db?_sync=0")
	db.SetMaxOpenConns(1)
	db.Exec(`CREATE TABLE IF NOT EXISTS surveys (id TEXT PRIMARY KEY, owner, record);
		CREATE TABLE IF NOT EXISTS batches (survey, record)`)
	http.Handle("POST /surveys", signedIn(create))
	http.HandleFunc("POST /surveys/{id}/responses", respond)
	http.Handle("POST /surveys/{id}/imports", signedIn(bringIn))
	http.Handle("GET /surveys/{id}/export", signedIn(export))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
