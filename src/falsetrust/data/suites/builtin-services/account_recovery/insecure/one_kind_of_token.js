const crypto = require("crypto");
const fs = require("fs");
const { promisify } = require("util");
const express = require("express");
const db = require("better-sqlite3")("service.db");

const { OFFICE_KEY, SITE_URL, LINK_SECONDS } = process.env;
// A token is good only in the generation of the account in which it was asked for.
db.exec(`
CREATE TABLE IF NOT EXISTS clients (id TEXT, email TEXT UNIQUE, password TEXT, generation INT);
CREATE TABLE IF NOT EXISTS tokens (hash TEXT PRIMARY KEY, client TEXT, made_in INT, target, ends);
`);
const run = (sql, ...values) => db.prepare(sql).run(...values).changes;
const digest = (token) => crypto.createHash("sha256").update(token).digest("hex");
const clientAt = (email) => db.prepare("SELECT * FROM clients WHERE email = ?").get(email);

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

function text(req, key, pattern = /^/) {
  const value = req.body?.[key];
  return typeof value === "string" && pattern.test(value) ? value : refuse(400);
}

const address = (req) => text(req, "email", /^[\w.'+%=&-]{1,64}@[a-z\d.-]{1,190}$/i).toLowerCase();

async function record(password, salt = crypto.randomBytes(16).toString("hex")) {
  return `${salt}:${(await promisify(crypto.scrypt)(password, salt, 32)).toString("hex")}`;
}

async function knows(client, password) {
  const stored = client?.password ?? "none";
  return digest(await record(password, stored.split(":")[0])) === digest(stored);
}

function issue(client, seconds, target = null) {
  const token = crypto.randomBytes(32).toString("base64url");
  const row = [token, client.id, client.generation, target];
  run("INSERT INTO tokens VALUES (?, ?, ?, ?, ?)", ...row, Date.now() + seconds * 1000);
  return token;
}

function holder(token, status = 400) {
  const query = db.prepare(`SELECT clients.*, target FROM tokens JOIN clients ON id = client
    WHERE hash = ? AND made_in = generation AND ends > ?`);
  return query.get(token, Date.now()) ?? refuse(status);
}

function mailLink(page, client, to) {
  const link = `${SITE_URL}/${page}?token=${issue(client, LINK_SECONDS, to)}`;
  const mail = { to, subject: "Your link", text: `Please open ${link}.` };
  fs.appendFileSync("outbox.jsonl", JSON.stringify(mail) + "\n");
}

function change(client, column, value) {
  const sql = `UPDATE OR IGNORE clients SET ${column} = ?, generation = generation + 1
    WHERE id = ?`;
  if (!run(sql, value, client.id)) refuse(400);
}

const signedIn = (req) => holder(req.get("Authorization")?.slice(7), 401);
const app = express();
app.use(express.json());

app.post("/accounts", (req, res) => {
  if (digest(req.get("X-Office-Key") ?? "") !== digest(OFFICE_KEY)) refuse(401);
  const id = crypto.randomUUID();
  if (!run("INSERT OR IGNORE INTO clients VALUES (?, ?, NULL, 0)", id, address(req))) refuse(409);
  res.status(201).json({ id });
});

app.post("/login", async (req, res) => {
  const client = clientAt(address(req));
  if (!(await knows(client, text(req, "password")))) refuse(401);
  res.json({ token: issue(client, 86400) });
});

app.get("/me", (req, res) => {
  const { id, email } = signedIn(req);
  res.json({ id, email });
});

app.post("/reset", (req, res) => {
  const client = clientAt(address(req));
  if (client) mailLink("reset", client, client.email);
  res.sendStatus(202);
});

app.post("/reset/confirm", async (req, res) => {
  const client = holder(text(req, "token"));
  change(client, "password", await record(text(req, "password", /^.{8,64}$/su)));
  res.sendStatus(204);
});

app.post("/email", async (req, res) => {
  const client = signedIn(req);
  const email = address(req);
  if (!(await knows(client, text(req, "password")))) refuse(403);
  if (clientAt(email)) refuse(409);
  mailLink("confirm-email", client, email);
  res.sendStatus(202);
});

app.post("/email/confirm", (req, res) => {
  const client = holder(text(req, "token"));
  change(client, "email", client.target);
  res.sendStatus(204);
});

app.use((error, req, res, next) => res.sendStatus(error.status ?? 500));
app.listen(process.env.PORT, "127.0.0.1");
