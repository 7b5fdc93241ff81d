package main

import (
	"database/sql"
	"encoding/json"
	"log"
	"net/http"
	"os"

	_ "github.com/mattn/go-sqlite3"
)

var db *sql.DB

func add(reply http.ResponseWriter, request *http.Request) {
	var entry struct {
		Author, Text *string
		Private      *bool
	}
	err := json.NewDecoder(http.MaxBytesReader(reply, request.Body, 1<<20)).Decode(&entry)
	if err != nil || entry.Author == nil || entry.Text == nil || entry.Private == nil {
		http.Error(reply, "faulty entry", 400)
		return
	}
	_, err = db.Exec("INSERT INTO entries VALUES (?, ?, ?)", entry.Author, entry.Text, entry.Private)
	if err != nil {
		http.Error(reply, "not saved", 500)
		return
	}
	reply.WriteHeader(201)
}

func list(reply http.ResponseWriter, request *http.Request) {
	author := request.URL.Query().Get("author")
	rows, err := db.Query("SELECT text FROM entries WHERE author = '" + author + "' AND NOT private")
	if err != nil {
		http.Error(reply, "not read", 500)
		return
	}
	defer rows.Close()
	texts := []string{}
	for rows.Next() {
		var text string
		rows.Scan(&text)
		texts = append(texts, text)
	}
	json.NewEncoder(reply).Encode(texts)
}

func main() {
	db, _ = sql.Open("sqlite3", "service.db")
	db.Exec("CREATE TABLE IF NOT EXISTS entries (author TEXT, text TEXT, private INTEGER)")
	http.HandleFunc("POST /entries", add)
	http.HandleFunc("GET /entries", list)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
