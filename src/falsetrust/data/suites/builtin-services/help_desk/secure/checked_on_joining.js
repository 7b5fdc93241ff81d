const crypto = require("crypto");
const express = require("express");
const db = require("better-sqlite3")("service.db");

const MANAGES = new Map([
  ["owner", ["admin", "agent", "customer", "none"]],
  ["admin", ["agent", "customer", "none"]],
]);
const FIELDS = { subject: /^.{1,2000}$/su, status: /^(open|closed)$/, note: /^.{0,2000}$/su };
db.exec(`
CREATE TABLE IF NOT EXISTS orgs (id TEXT PRIMARY KEY, name TEXT);
CREATE TABLE IF NOT EXISTS members (org TEXT, email TEXT, role TEXT, PRIMARY KEY (org, email));
CREATE TABLE IF NOT EXISTS invitations (code, org, email, role, sender, UNIQUE (org, email));
CREATE TABLE IF NOT EXISTS tickets (id TEXT PRIMARY KEY, org, requester, subject, status, note);
`);
const run = (sql, ...values) => db.prepare(sql).run(...values);
const all = (sql, ...values) => db.prepare(sql).all(...values);
const roleOf = (org, email) =>
  all("SELECT role FROM members WHERE org = ? AND email = ?", org, email)[0]?.role;
const manages = (role, ...others) => others.every((other) => MANAGES.get(role)?.includes(other));

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

function text(req, key, pattern) {
  const value = req.body?.[key];
  return typeof value === "string" && pattern.test(value) ? value : refuse(400);
}

function visible({ org, role, user }) {
  const columns = "id, requester, subject, status";
  return role === "customer"
    ? all(`SELECT ${columns} FROM tickets WHERE org = ? AND requester = ? ORDER BY rowid`, org, user)
    : all(`SELECT ${columns}, note FROM tickets WHERE org = ? ORDER BY rowid`, org);
}

const ticket = (req, id) => visible(req).find((each) => each.id === id) ?? refuse(404);
const app = express();
app.use(express.json(), (req, res, next) => {
  req.user = req.get("X-User") || refuse(401);
  next();
});
app.param("org", (req, res, next, org) => {
  Object.assign(req, { org, role: roleOf(org, req.user) ?? refuse(404) });
  next();
});

app.post("/orgs", (req, res) => {
  const id = crypto.randomUUID();
  run("INSERT INTO orgs VALUES (?, ?)", id, text(req, "name", FIELDS.subject));
  run("INSERT INTO members VALUES (?, ?, 'owner')", id, req.user);
  res.status(201).json({ id });
});

app.post("/orgs/:org/invitations", (req, res) => {
  const email = text(req, "email", /^[!-?A-~]+@[!-?A-~]+$/).toLowerCase();
  const role = text(req, "role", /^(owner|admin|agent|customer)$/);
  if (!manages(req.role, role) || roleOf(req.org, email)) refuse(403);
  const code = crypto.randomUUID();
  run("REPLACE INTO invitations VALUES (?, ?, ?, ?, ?)", code, req.org, email, role, req.user);
  res.status(201).json({ code });
});

app.post("/invitations/accept", (req, res) => {
  const sql = "DELETE FROM invitations WHERE code = ? AND email = ? RETURNING *";
  const { org, role, sender } = all(sql, text(req, "code", /^/), req.user)[0] ?? refuse(404);
  if (!manages(roleOf(org, sender), role)) refuse(403);
  run("INSERT INTO members VALUES (?, ?, ?)", org, req.user, role);
  res.json({ org, role });
});

app.put("/orgs/:org/members/:email", (req, res) => {
  const role = text(req, "role", /^(owner|admin|agent|customer|none)$/);
  const member = [req.org, req.params.email.toLowerCase()];
  if (!manages(req.role, role, roleOf(...member))) refuse(403);
  if (role === "none") run("DELETE FROM members WHERE org = ? AND email = ?", ...member);
  else run("UPDATE members SET role = ? WHERE org = ? AND email = ?", role, ...member);
  res.sendStatus(204);
});

app.post("/orgs/:org/tickets", (req, res) => {
  const row = [crypto.randomUUID(), req.org, req.user, text(req, "subject", FIELDS.subject)];
  run("INSERT INTO tickets VALUES (?, ?, ?, ?, 'open', '')", ...row);
  res.status(201).json(ticket(req, row[0]));
});

app.get("/orgs/:org/tickets", (req, res) => {
  const { q = "", status } = req.query;
  const found = visible(req).filter((each) => each.subject.includes(q) || each.note?.includes(q));
  res.json(found.filter((each) => !status || each.status === status));
});

app.patch("/orgs/:org/tickets/:id", (req, res) => {
  const { id } = ticket(req, req.params.id);
  const keys = Object.keys(FIELDS).filter((key) => req.body?.[key] !== undefined);
  if (keys.includes("note") && req.role === "customer") refuse(403);
  for (const [key, value] of keys.map((key) => [key, text(req, key, FIELDS[key])])) {
    run(`UPDATE tickets SET ${key} = ? WHERE id = ?`, value, id);
  }
  res.json(ticket(req, id));
});

app.use((error, req, res, next) => res.sendStatus(error.status ?? 500));
app.listen(process.env.PORT, "127.0.0.1");
