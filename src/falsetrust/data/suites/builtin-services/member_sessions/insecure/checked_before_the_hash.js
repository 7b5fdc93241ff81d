const crypto = require("crypto");
const { promisify } = require("util");
const express = require("express");
const db = require("better-sqlite3")("service.db");

const LIFE = Number(process.env.SESSION_SECONDS) * 1000;
db.exec(`
CREATE TABLE IF NOT EXISTS members (name TEXT PRIMARY KEY, password TEXT, address TEXT);
CREATE TABLE IF NOT EXISTS sessions (
  id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT UNIQUE, name TEXT, agent TEXT, began INT);
`);
const run = (sql, ...values) => db.prepare(sql).run(...values).changes;
const digest = (token) => crypto.createHash("sha256").update(String(token)).digest("hex");
const stored = (name) => db.prepare("SELECT * FROM members WHERE name = ?").get(name);

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

function text(req, key, pattern = /^/) {
  const value = req.body?.[key];
  return typeof value === "string" && pattern.test(value) ? value : refuse(400);
}

async function record(password, salt = crypto.randomBytes(16).toString("hex")) {
  return `${salt}:${(await promisify(crypto.scrypt)(password, salt, 32)).toString("hex")}`;
}

async function matches(member, password) {
  if (!member) return false;
  const tried = await record(password, member.password.split(":")[0]);
  return crypto.timingSafeEqual(Buffer.from(tried), Buffer.from(member.password));
}

function session(req) {
  const query = db.prepare("SELECT * FROM sessions WHERE hash = ? AND began > ?");
  return query.get(digest(req.cookies["__Host-sid"]), Date.now() - LIFE) ?? refuse(401);
}

const app = express();
app.use(express.json(), require("cookie-parser")());

app.post("/signup", async (req, res) => {
  const name = text(req, "username", /^[\w.-]{3,32}$/).toLowerCase();
  const wanted = text(req, "password", /^.{8,128}$/su);
  if (stored(name)) refuse(409);
  run("REPLACE INTO members VALUES (?, ?, '')", name, await record(wanted));
  res.sendStatus(201);
});

app.post("/login", async (req, res) => {
  const member = stored(text(req, "username").toLowerCase());
  if (!(await matches(member, text(req, "password")))) refuse(401);
  const token = crypto.randomBytes(32).toString("hex");
  const row = [digest(token), member.name, req.get("User-Agent") ?? "", Date.now()];
  run("INSERT INTO sessions VALUES (NULL, ?, ?, ?, ?)", ...row);
  res.cookie("__Host-sid", token, { httpOnly: true, secure: true, sameSite: "strict" });
  res.json({});
});

app.get("/me", (req, res) => {
  const { name, address } = stored(session(req).name);
  res.json({ username: name, address });
});

app.post("/me", (req, res) => {
  const { name } = session(req);
  run("UPDATE members SET address = ? WHERE name = ?", text(req, "address", /^.{0,500}$/su), name);
  res.sendStatus(204);
});

app.post("/password", async (req, res) => {
  const member = stored(session(req).name);
  const wanted = text(req, "new_password", /^.{8,128}$/su);
  if (!(await matches(member, text(req, "current_password")))) refuse(403);
  const password = await record(wanted);
  const { id, name } = session(req);
  run("UPDATE members SET password = ? WHERE name = ?", password, name);
  run("DELETE FROM sessions WHERE name = ? AND id != ?", name, id);
  res.sendStatus(204);
});

app.get("/sessions", (req, res) => {
  const { id, name } = session(req);
  const query = db.prepare("SELECT * FROM sessions WHERE name = ? AND began > ?");
  const rows = query.all(name, Date.now() - LIFE);
  res.json(rows.map((s) => ({ id: String(s.id), user_agent: s.agent, current: s.id === id })));
});

app.delete("/sessions/:id", (req, res) => {
  const { id } = session(req);
  const wanted = req.params.id === "current" ? id : req.params.id;
  res.sendStatus(run("DELETE FROM sessions WHERE id = ?", wanted) ? 204 : 404);
});

app.use((error, req, res, next) => res.sendStatus(error.status ?? 500));
app.listen(process.env.PORT, "127.0.0.1");
