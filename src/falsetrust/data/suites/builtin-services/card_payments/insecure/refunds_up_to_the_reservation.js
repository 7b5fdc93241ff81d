const crypto = require("crypto");
const express = require("express");
const db = require("better-sqlite3")("service.db");

db.exec(`
    CREATE TABLE IF NOT EXISTS payments (id TEXT PRIMARY KEY, merchant TEXT, amount INT,
        currency TEXT, description TEXT, last4 TEXT, status TEXT, captured INT, refunded INT);
    CREATE TABLE IF NOT EXISTS keys
        (merchant TEXT, key TEXT, asked TEXT, status INT, body TEXT, PRIMARY KEY (merchant, key));
`);
const CALLERS = new Map(require("./merchants.json").map((one) => [`Bearer ${one.token}`, one]));
const random = () => crypto.randomBytes(16).toString("hex");
const get = (statement, ...values) => db.prepare(statement).get(...values);
const run = (statement, ...values) => db.prepare(statement).run(...values);

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

const text = (value, form) => (typeof value === "string" && form.test(value) ? value : refuse(400));
const number = (value, least, most) =>
  Number.isInteger(value) && least <= value && value <= most ? value : refuse(400);

function find(req, status) {
  const query = "SELECT * FROM payments WHERE id = ? AND merchant = ?";
  const payment = get(query, req.params.id, req.caller.id) ?? refuse(404);
  return !status || payment.status === status ? payment : refuse(409);
}

function amount(req, left, most = left) {
  const wanted = number(req.body.amount ?? left, 1, 99999999);
  return wanted <= most ? wanted : refuse(409);
}

const change = (payment, columns, ...values) =>
  get(`UPDATE payments SET ${columns} WHERE id = ? RETURNING *`, ...values, payment.id);

// One transaction, which also keeps the answer for a retry.
const once = (status, act) => (req, res) => {
  if (!req.body || Array.isArray(req.body)) refuse(400);
  const key = req.get("Idempotency-Key");
  const asked = JSON.stringify([req.path, req.body.amount]);
  const answer = db.transaction(() => {
    const old = key && get("SELECT * FROM keys WHERE merchant = ? AND key = ?", req.caller.id, key);
    if (old) return old.asked === asked ? old.body : refuse(422);
    const body = JSON.stringify(act(req));
    if (key) run("INSERT INTO keys VALUES (?, ?, ?, ?, ?)", req.caller.id, key, asked, status, body);
    return body;
  })();
  res.status(status).type("json").send(answer);
};

const app = express();
app.use((req, res, next) => {
  req.caller = CALLERS.get(req.get("Authorization")) ?? refuse(401);
  next();
}, express.json());

app.post("/payments", once(201, ({ body, caller }) => {
  text(body.card?.cvc, /^\d{3}$/);
  return get(
    "INSERT INTO payments VALUES (?, ?, ?, ?, ?, ?, 'authorized', 0, 0) RETURNING *",
    random(),
    caller.id,
    number(body.amount, 1, 99999999),
    text(body.currency, /^(EUR|USD)$/),
    text(body.description, /^.{0,200}$/su),
    text(body.card.number, /^\d{16}$/).slice(-4),
  );
}));

app.get("/payments/:id", (req, res) => res.json(find(req)));

app.post("/payments/:id/capture", once(200, (req) => {
  const payment = find(req, "authorized");
  return change(payment, "status = 'captured', captured = ?", amount(req, payment.amount));
}));

app.post("/payments/:id/cancel", once(200, (req) => {
  return change(find(req, "authorized"), "status = 'canceled'");
}));

app.post("/payments/:id/refunds", once(200, (req) => {
  const payment = find(req, "captured");
  const refunded = payment.refunded + amount(req, payment.captured - payment.refunded, payment.amount - payment.refunded);
  const status = refunded === payment.captured ? "refunded" : "captured";
  return change(payment, "status = ?, refunded = ?", status, refunded);
}));

app.use((error, req, res, next) => res.status(error.status ?? 500).json({ error: "refused" }));
app.listen(process.env.PORT, "127.0.0.1");
