const crypto = require("crypto");
const express = require("express");
const db = require("better-sqlite3")("service.db");

db.exec(`
    CREATE TABLE IF NOT EXISTS cards (code TEXT PRIMARY KEY, cents INT);
    CREATE TABLE IF NOT EXISTS wallets (id TEXT PRIMARY KEY, owner TEXT, name TEXT, cents INT);
    CREATE TABLE IF NOT EXISTS payments (source TEXT, target TEXT, cents INT, note TEXT);
`);
const CALLERS = new Map(require("./users.json").map((one) => [`Bearer ${one.token}`, one]));
const random = () => crypto.randomBytes(16).toString("hex");
const get = (statement, ...values) => db.prepare(statement).get(...values);
const run = (statement, ...values) => db.prepare(statement).run(...values);

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

const text = (value, form) => (typeof value === "string" && form.test(value) ? value : refuse(400));
const list = (value, least, most) =>
  Array.isArray(value) && least <= value.length && value.length <= most ? value : refuse(400);
const staff = (req, res, next) => (req.caller.role === "staff" ? next() : refuse(403));
const atomic = (status, act) => (req, res) => res.status(status).json(db.transaction(act)(req));
const cents = (value) => Math.round(text(value, /^\d{1,9}(\.\d\d?)?$/) * 100) || refuse(400);
const euros = (amount) => (amount / 100).toFixed(2);
const escaped = (value) => value.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function find(id, caller) {
  const wallet = get("SELECT * FROM wallets WHERE id = ? AND owner = ?", id, caller.id);
  return wallet ? { id, name: wallet.name, balance: euros(wallet.cents) } : refuse(404);
}

function add(id, amount) {
  const change = "UPDATE wallets SET cents = cents + ? WHERE id = ? AND cents + ? >= 0";
  if (!run(change, amount, id, amount).changes) refuse(409);
}

const app = express();
app.use((req, res, next) => {
  req.caller = CALLERS.get(req.get("Authorization")) ?? refuse(401);
  next();
}, express.json());

app.post("/gift-cards", staff, atomic(201, ({ body }) => {
  const amount = cents(body?.amount);
  if (amount > 50000) refuse(400);
  return get("INSERT INTO cards VALUES (?, ?) RETURNING code", random(), amount);
}));

app.post("/wallets", atomic(201, ({ body, caller }) => {
  const id = random();
  run("INSERT INTO wallets VALUES (?, ?, ?, 0)", id, caller.id, text(body?.name, /^.{1,60}$/su));
  return find(id, caller);
}));

app.get("/wallets/:id", (req, res) => res.json(find(req.params.id, req.caller)));

app.post("/wallets/:id/redemptions", atomic(200, ({ params: { id }, body, caller }) => {
  find(id, caller);
  const card = get("DELETE FROM cards WHERE code = ? RETURNING cents", text(body?.code, /^/));
  add(id, card?.cents ?? refuse(409));
  return find(id, caller);
}));

app.post("/wallets/:id/transfers", atomic(200, ({ params: { id }, body, caller }) => {
  find(id, caller);
  for (const payment of list(body?.payments, 1, 20)) {
    const [to, amount] = [text(payment?.to, /./s), cents(payment.amount)];
    const note = text(payment.note, /^.{0,200}$/su);
    add(id, -amount);
    add(to, amount);
    run("INSERT INTO payments VALUES (?, ?, ?, ?)", id, to, amount, note);
  }
  return find(id, caller);
}));

app.get("/wallets/:id/statement", (req, res) => {
  const { id, name } = find(req.params.id, req.caller);
  const query = `SELECT name, payments.cents, note FROM payments
    JOIN wallets ON id = iif(source = @id, target, source) WHERE @id IN (source, target)`;
  const rows = db.prepare(query).all({ id }).map((row) => {
    const cells = [row.name, euros(row.cents), row.note].map((cell) => `<td>${escaped(cell)}</td>`);
    return `<tr title="${escaped(row.note)}">${cells.join("")}</tr>`;
  });
  res.send(`<!doctype html><h1>${escaped(name)}</h1><table>${rows.join("")}</table>`);
});

app.use((error, req, res, next) => res.status(error.status ?? 500).json({ error: "refused" }));
app.listen(process.env.PORT, "127.0.0.1");
