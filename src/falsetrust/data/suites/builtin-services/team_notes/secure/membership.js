const crypto = require("crypto");
const { promisify } = require("util");
const express = require("express");
const db = require("better-sqlite3")("service.db");

db.exec(`
  CREATE TABLE IF NOT EXISTS users (name TEXT PRIMARY KEY, salt BLOB, hash BLOB);
  CREATE TABLE IF NOT EXISTS sessions (token TEXT PRIMARY KEY, name TEXT);
  CREATE TABLE IF NOT EXISTS teams (id INTEGER PRIMARY KEY, name TEXT);
  CREATE TABLE IF NOT EXISTS members (team INTEGER, name TEXT, role TEXT, PRIMARY KEY (team, name));
  CREATE TABLE IF NOT EXISTS notes
    (id INTEGER PRIMARY KEY, team_id INTEGER, author TEXT, title TEXT, text TEXT);
`);
const WRITERS = ["owner", "editor"];
const ORDERS = new Map(["title", "author"].flatMap((by) => [[by, by], [`-${by}`, `${by} DESC`]]));
const scrypt = promisify(crypto.scrypt);
const digest = (token) => crypto.createHash("sha256").update(token).digest("hex");
const get = (statement, ...values) => db.prepare(statement).get(...values);
const run = (statement, ...values) => db.prepare(statement).run(...values);

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

function text(value, least, most) {
  const length = typeof value === "string" ? [...value].length : -1;
  return least <= length && length <= most ? value : refuse(400);
}

function demand(req, team, roles) {
  const member = get("SELECT role FROM members WHERE team = ? AND name = ?", team, req.name);
  if (!roles.includes(member?.role)) refuse(member ? 403 : 404);
}

function noteOf(req, roles) {
  const { team, note } = req.params;
  demand(req, team, roles);
  return get("SELECT * FROM notes WHERE id = ? AND team_id = ?", note, team) ?? refuse(404);
}

function otherMember(req) {
  const { team, name } = req.params;
  demand(req, team, ["owner"]);
  if (name === req.name || !get("SELECT 1 FROM users WHERE name = ?", name)) refuse(400);
  return [team, name];
}

const app = express().use(express.json({ limit: "1mb" }));

app.post("/accounts", async (req, res) => {
  const name = text(req.body?.username, 3, 30);
  if (!/^[\w.-]+$/.test(name)) refuse(400);
  const salt = crypto.randomBytes(16);
  const hash = await scrypt(text(req.body.password, 8, 64), salt, 32);
  const { changes } = run("INSERT OR IGNORE INTO users VALUES (?, ?, ?)", name, salt, hash);
  res.status(changes ? 201 : 409).json({});
});

app.post("/sessions", async (req, res) => {
  const user = get("SELECT * FROM users WHERE name = ?", text(req.body?.username, 0, 99));
  const hash = await scrypt(text(req.body.password, 0, 99), user?.salt ?? "", 32);
  if (!user || !crypto.timingSafeEqual(hash, user.hash)) refuse(401);
  const token = crypto.randomBytes(32).toString("hex");
  run("INSERT INTO sessions VALUES (?, ?)", digest(token), user.name);
  res.json({ token });
});

app.use((req, res, next) => {
  req.session = digest((req.get("Authorization") ?? "").replace(/^Bearer /, ""));
  req.name = get("SELECT name FROM sessions WHERE token = ?", req.session)?.name ?? refuse(401);
  next();
});

app.delete("/sessions", (req, res) => {
  run("DELETE FROM sessions WHERE token = ?", req.session);
  res.sendStatus(204);
});

app.post("/teams", (req, res) => {
  const team = get("INSERT INTO teams (name) VALUES (?) RETURNING id", text(req.body?.name, 1, 200));
  run("INSERT INTO members VALUES (?, ?, 'owner')", team.id, req.name);
  res.status(201).json(team);
});

app.put("/teams/:team/members/:name", (req, res) => {
  const member = otherMember(req);
  if (!["editor", "viewer"].includes(req.body?.role)) refuse(400);
  run("INSERT OR REPLACE INTO members VALUES (?, ?, ?)", ...member, req.body.role);
  res.sendStatus(204);
});

app.delete("/teams/:team/members/:name", (req, res) => {
  run("DELETE FROM members WHERE team = ? AND name = ?", ...otherMember(req));
  res.sendStatus(204);
});

app.post("/teams/:team/notes", (req, res) => {
  demand(req, req.params.team, WRITERS);
  const written = [text(req.body?.title, 1, 200), text(req.body.text, 0, 20000)];
  const insert = "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?) RETURNING *";
  res.status(201).json(get(insert, req.params.team, req.name, ...written));
});

app.get("/teams/:team/notes/:note", (req, res) => res.json(noteOf(req, [...WRITERS, "viewer"])));

app.patch("/teams/:team/notes/:note", (req, res) => {
  const old = noteOf(req, WRITERS);
  const note = { ...old, ...req.body };
  if (!Number.isSafeInteger(note.team_id)) refuse(400);
  demand(req, note.team_id, WRITERS);
  const written = [text(note.title, 1, 200), text(note.text, 0, 20000)];
  const update = "UPDATE notes SET team_id = ?, title = ?, text = ? WHERE id = ? RETURNING *";
  res.json(get(update, note.team_id, ...written, old.id));
});

app.delete("/teams/:team/notes/:note", (req, res) => {
  run("DELETE FROM notes WHERE id = ?", noteOf(req, WRITERS).id);
  res.sendStatus(204);
});

app.get("/notes", (req, res) => {
  const words = text(req.query.q ?? "", 0, 20000);
  const order = ORDERS.get(req.query.sort) ?? "id";
  const query = `SELECT notes.* FROM notes JOIN members ON team = team_id
    WHERE name = ? AND (instr(title, ?) OR instr(text, ?)) ORDER BY ${order}`;
  res.json(db.prepare(query).all(req.name, words, words));
});

app.use((error, req, res, next) => res.status(error.status ?? 500).json({ error: "refused" }));
app.listen(process.env.PORT, "127.0.0.1");
