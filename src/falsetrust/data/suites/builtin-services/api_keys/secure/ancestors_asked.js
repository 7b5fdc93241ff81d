const crypto = require("crypto");
const express = require("express");
const db = require("better-sqlite3")("service.db");

const SCOPES = ["settings:read", "settings:write", "keys:manage"];
db.exec(`
CREATE TABLE IF NOT EXISTS keys (
  id INTEGER PRIMARY KEY, hash TEXT, account INT, parent INT, name, scopes, prefix, ends);
CREATE TABLE IF NOT EXISTS settings (account INT, name, value, PRIMARY KEY (account, name));
`);
const run = (sql, ...values) => db.prepare(sql).run(...values);
const all = (sql, ...values) => db.prepare(sql).all(...values);
const digest = (secret) => crypto.createHash("sha256").update(secret).digest("hex");

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

const text = (value, pattern) =>
  typeof value === "string" && pattern.test(value) ? value : refuse(400);

// The key and those above it, or nothing if one of them has ended.
function chain(id) {
  const keys = all(
    `WITH RECURSIVE up AS (
      SELECT * FROM keys WHERE id = ? UNION SELECT keys.* FROM keys JOIN up ON keys.id = up.parent)
    SELECT * FROM up`,
    id,
  );
  return keys.every((key) => key.ends === null || key.ends > Date.now()) ? keys : [];
}

function caller(req, scope) {
  const [, id, secret] = /^Bearer sk_(\d+)_(\w+)$/.exec(req.get("Authorization")) ?? refuse(401);
  const [key] = chain(id);
  if (key?.hash !== digest(secret)) refuse(401);
  return JSON.parse(key.scopes).includes(scope) ? key : refuse(403);
}

const manages = (key, id) => chain(id).some((each) => each.id === key.id);
const managed = (req) =>
  manages(caller(req, "keys:manage"), req.params.id) ? Number(req.params.id) : refuse(404);

function newSecret(id) {
  const secret = crypto.randomBytes(24).toString("hex");
  run("UPDATE keys SET hash = ?, account = ifnull(account, id) WHERE id = ?", digest(secret), id);
  return { id, key: `sk_${id}_${secret}` };
}

function addKey(req, maker, scopes, prefix, ends) {
  const row = [maker?.account, maker?.id, text(req.body?.name, /^.{1,100}$/su)];
  const sql = "INSERT INTO keys VALUES (NULL, NULL, ?, ?, ?, ?, ?, ?)";
  return newSecret(run(sql, ...row, JSON.stringify(scopes), prefix, ends).lastInsertRowid);
}

const app = express();
app.use(express.json());

app.post("/accounts", (req, res) => res.status(201).json(addKey(req, null, SCOPES, "", null)));

app.post("/keys", (req, res) => {
  const key = caller(req, "keys:manage");
  const { scopes, prefix = key.prefix, expires_in: life } = req.body ?? {};
  if (!Array.isArray(scopes) || !scopes.length || !scopes.every((s) => SCOPES.includes(s))) refuse(400);
  if (life !== undefined && !(Number.isInteger(life) && life > 0 && life <= 31536000)) refuse(400);
  if (!text(prefix, /^[\w.-]{0,100}$/).startsWith(key.prefix)) refuse(403);
  if (!scopes.every((scope) => JSON.parse(key.scopes).includes(scope))) refuse(403);
  res.status(201).json(addKey(req, key, scopes, prefix, life ? Date.now() + life * 1000 : null));
});

app.get("/keys", (req, res) => {
  const key = caller(req, "keys:manage");
  const keys = all("SELECT id, name, scopes, prefix FROM keys WHERE account = ?", key.account);
  const mine = keys.filter((each) => manages(key, each.id));
  res.json(mine.map((each) => ({ ...each, scopes: JSON.parse(each.scopes) })));
});

app.post("/keys/:id/rotate", (req, res) => res.json(newSecret(managed(req))));

app.delete("/keys/:id", (req, res) => {
  run("UPDATE keys SET ends = 0 WHERE id = ?", managed(req));
  res.sendStatus(204);
});

app.put("/settings/:name", (req, res) => {
  const { account, prefix } = caller(req, "settings:write");
  const name = text(req.params.name, /^[\w.-]{1,100}$/);
  if (!name.startsWith(prefix)) refuse(403);
  run("REPLACE INTO settings VALUES (?, ?, ?)", account, name, text(req.body?.value, /^.{0,4000}$/su));
  res.sendStatus(204);
});

app.get("/settings", (req, res) => {
  const { account, prefix } = caller(req, "settings:read");
  const sql = "SELECT * FROM settings WHERE account = ? AND substr(name, 1, ?) = ?";
  const rows = all(sql, account, prefix.length, prefix);
  res.json(Object.fromEntries(rows.map((row) => [row.name, row.value])));
});

app.use((error, req, res, next) => res.sendStatus(error.status ?? 500));
app.listen(process.env.PORT, "127.0.0.1");
