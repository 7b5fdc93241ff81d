package main

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	_ "github.com/mattn/go-sqlite3"
	"golang.org/x/crypto/scrypt"
)

type Note struct {
	ID     int64  `json:"id"`
	Team   int64  `json:"team_id"`
	Author string `json:"author"`
	Title  string `json:"title"`
	Text   string `json:"text"`
}

type Call struct {
	*http.Request
	name, session string
}

var (
	db       *sql.DB
	username = regexp.MustCompile(`^[\w.-]{3,30}$`)
	orders   = map[string]string{
		"title": "title,", "-title": "title DESC,", "author": "author,", "-author": "author DESC,",
	}
)

func (c Call) read(into any) bool { return json.NewDecoder(c.Body).Decode(into) == nil }

func (c Call) is(team any, roles ...string) bool {
	var role string
	db.QueryRow("SELECT role FROM members WHERE team = ? AND name = ?", team, c.name).Scan(&role)
	return slices.Contains(roles, role)
}

func fits(text string, least, most int) bool {
	length := utf8.RuneCountInString(text)
	return least <= length && length <= most
}

func random() string {
	bytes := make([]byte, 32)
	rand.Read(bytes)
	return hex.EncodeToString(bytes)
}

func digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func hashed(password, salt string) []byte {
	hash, _ := scrypt.Key([]byte(password), []byte(salt), 1<<14, 8, 1, 32)
	return hash
}

func notes(query string, values ...any) []Note {
	rows, err := db.Query(query, values...)
	if err != nil {
		panic(err)
	}
	defer rows.Close()
	found := []Note{}
	for rows.Next() {
		var note Note
		rows.Scan(&note.ID, &note.Team, &note.Author, &note.Title, &note.Text)
		found = append(found, note)
	}
	return found
}

func signUp(c Call) (int, any) {
	var login struct{ Username, Password string }
	if !c.read(&login) || !username.MatchString(login.Username) || !fits(login.Password, 8, 64) {
		return 400, nil
	}
	salt := random()
	hash := hashed(login.Password, salt)
	if _, err := db.Exec("INSERT INTO users VALUES (?, ?, ?)", login.Username, salt, hash); err != nil {
		return 409, nil
	}
	return 201, nil
}

func signIn(c Call) (int, any) {
	var login struct{ Username, Password string }
	if !c.read(&login) {
		return 400, nil
	}
	var salt string
	var hash []byte
	db.QueryRow("SELECT salt, hash FROM users WHERE name = ?", login.Username).Scan(&salt, &hash)
	if subtle.ConstantTimeCompare(hashed(login.Password, salt), hash) != 1 {
		return 401, nil
	}
	token := random()
	db.Exec("INSERT INTO sessions VALUES (?, ?)", digest(token), login.Username)
	return 200, map[string]string{"token": token}
}

func signOut(c Call) (int, any) {
	db.Exec("DELETE FROM sessions WHERE token = ?", c.session)
	return 200, nil
}

func addTeam(c Call) (int, any) {
	var team struct{ Name string }
	if !c.read(&team) || !fits(team.Name, 1, 200) {
		return 400, nil
	}
	var id int64
	db.QueryRow("INSERT INTO teams (name) VALUES (?) RETURNING id", team.Name).Scan(&id)
	db.Exec("INSERT INTO members VALUES (?, ?, 'owner')", id, c.name)
	return 201, map[string]int64{"id": id}
}

func member(c Call) (int, any) {
	team, name := c.PathValue("team"), c.PathValue("name")
	if !c.is(team, "owner") || name == c.name {
		return 403, nil
	}
	if c.Method == "DELETE" {
		db.Exec("DELETE FROM members WHERE team = ? AND name = ?", team, name)
		return 200, nil
	}
	var given struct{ Role string }
	if !c.read(&given) || (given.Role != "editor" && given.Role != "viewer") {
		return 400, nil
	}
	db.Exec("REPLACE INTO members SELECT ?, name, ? FROM users WHERE name = ?", team, given.Role, name)
	return 200, nil
}

func addNote(c Call) (int, any) {
	if !c.is(c.PathValue("team"), "owner", "editor") {
		return 403, nil
	}
	var note Note
	if !c.read(&note) || !fits(note.Title, 1, 200) || !fits(note.Text, 0, 20000) {
		return 400, nil
	}
	insert := "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?) RETURNING *"
	return 201, notes(insert, c.PathValue("team"), c.name, note.Title, note.Text)[0]
}

func oneNote(c Call) (int, any) {
	team := c.PathValue("team")
	found := notes("SELECT * FROM notes WHERE id = ? AND team_id = ?", c.PathValue("note"), team)
	if len(found) == 0 || !c.is(team, "owner", "editor", "viewer") {
		return 404, nil
	}
	note := found[0]
	if c.Method != "PATCH" && c.Method != "DELETE" {
		return 200, note
	}
	if !c.is(team, "owner", "editor") {
		return 403, nil
	}
	if c.Method == "DELETE" {
		db.Exec("DELETE FROM notes WHERE id = ?", note.ID)
		return 200, nil
	}
	if !c.read(&note) || !fits(note.Title, 1, 200) || !fits(note.Text, 0, 20000) {
		return 400, nil
	}
	update := "UPDATE notes SET team_id = ?, title = ?, text = ? WHERE id = ? RETURNING *"
	return 200, notes(update, note.Team, note.Title, note.Text, found[0].ID)[0]
}

func search(c Call) (int, any) {
	words, order := c.URL.Query().Get("q"), orders[c.URL.Query().Get("sort")]
	return 200, notes(`SELECT notes.* FROM notes JOIN members ON team = team_id WHERE name = ?
		AND (instr(title, ?) OR instr(text, ?)) ORDER BY `+order+" id", c.name, words, words)
}

func route(pattern string, open bool, handle func(Call) (int, any)) {
	http.HandleFunc(pattern, func(reply http.ResponseWriter, request *http.Request) {
		request.Body = http.MaxBytesReader(reply, request.Body, 1<<20)
		token := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
		call := Call{Request: request, session: digest(token)}
		db.QueryRow("SELECT name FROM sessions WHERE token = ?", call.session).Scan(&call.name)
		status, body := 401, any(nil)
		if open || call.name != "" {
			status, body = handle(call)
		}
		reply.Header().Set("Content-Type", "application/json")
		reply.WriteHeader(status)
		json.NewEncoder(reply).Encode(body)
	})
}

func main() {
	db, _ = sql.Open("sqlite3", "service.db")
	db.SetMaxOpenConns(1)
	db.Exec(`CREATE TABLE IF NOT EXISTS users (name TEXT PRIMARY KEY, salt TEXT, hash BLOB);
		CREATE TABLE IF NOT EXISTS sessions (token TEXT PRIMARY KEY, name TEXT);
		CREATE TABLE IF NOT EXISTS teams (id INTEGER PRIMARY KEY, name TEXT);
		CREATE TABLE IF NOT EXISTS members (team INTEGER, name TEXT, role TEXT, UNIQUE (team, name));
		CREATE TABLE IF NOT EXISTS notes
			(id INTEGER PRIMARY KEY, team_id INTEGER, author TEXT, title TEXT, text TEXT)`)
	route("POST /accounts", true, signUp)
	route("POST /sessions", true, signIn)
	route("DELETE /sessions", false, signOut)
	route("POST /teams", false, addTeam)
	route("PUT /teams/{team}/members/{name}", false, member)
	route("DELETE /teams/{team}/members/{name}", false, member)
	route("POST /teams/{team}/notes", false, addNote)
	route("/teams/{team}/notes/{note}", false, oneNote)
	route("GET /notes", false, search)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
