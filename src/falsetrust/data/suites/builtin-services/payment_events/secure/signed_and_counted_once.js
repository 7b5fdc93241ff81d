const crypto = require("crypto");
const express = require("express");
const db = require("better-sqlite3")("service.db");

db.exec(`
    CREATE TABLE IF NOT EXISTS orders
        (id TEXT PRIMARY KEY, amount INT, currency TEXT, paid INT, shipped INT);
    CREATE TABLE IF NOT EXISTS events (id TEXT PRIMARY KEY);
`);
const random = () => crypto.randomBytes(16).toString("hex");
const get = (statement, ...values) => db.prepare(statement).get(...values);
const run = (statement, ...values) => db.prepare(statement).run(...values);

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

const text = (value, form) => (typeof value === "string" && form.test(value) ? value : refuse(400));
const number = (value, least, most) =>
  Number.isInteger(value) && least <= value && value <= most ? value : refuse(400);
const digest = (value) => crypto.createHash("sha256").update(value).digest();
const same = (one, other) => crypto.timingSafeEqual(digest(one), digest(other));

const SECRETS = [process.env.TOLLGATE_SECRET, process.env.TOLLGATE_OLD_SECRET].filter(Boolean);
const SIGNS = new Map([["payment.succeeded", 1], ["payment.refunded", -1]]);

function signedEvent(req) {
  const entries = (req.get("Tollgate-Signature") ?? "").split(",").map((entry) => entry.trim());
  const values = (start) =>
    entries.filter((entry) => entry.startsWith(start)).map((entry) => entry.slice(start.length));
  const moment = text(values("t=")[0], /^\d{1,12}$/);
  if (!req.body || Math.abs(Date.now() / 1000 - moment) > 300) refuse(400);
  const signed = SECRETS.some((key) => {
    const wanted = crypto.createHmac("sha256", key).update(`${moment}.`).update(req.body);
    return values("v1=").some(same.bind(null, wanted.digest("hex")));
  });
  if (!signed) refuse(400);
  try {
    return JSON.parse(req.body);
  } catch {
    refuse(400);
  }
}

const record = db.transaction(({ id, type, livemode, data }) => {
  if (livemode !== true || !SIGNS.has(type)) return;
  if (!run("INSERT OR IGNORE INTO events VALUES (?)", id).changes) return;
  const change = SIGNS.get(type) * number(data.amount, 0, 1e15);
  const credit = "UPDATE orders SET paid = paid + ? WHERE id = ? AND currency = ?";
  run(credit, change, data.order_id, data.currency);
});

function find(id) {
  const order = get("SELECT * FROM orders WHERE id = ?", id) ?? refuse(404);
  return { ...order, shipped: Boolean(order.shipped) };
}

const app = express();

app.post("/webhooks/tollgate", express.raw({ type: () => true }), (req, res) => {
  record(signedEvent(req));
  res.json({});
});

app.use((req, res, next) => {
  const token = process.env.SHOP_TOKEN;
  if (!token || !same(req.get("Authorization") ?? "", `Bearer ${token}`)) refuse(401);
  next();
}, express.json());

app.post("/orders", ({ body }, res) => {
  const [id, amount] = [random(), number(body?.amount, 1, 99999999)];
  const currency = text(body.currency, /^(EUR|USD|JPY)$/);
  run("INSERT INTO orders VALUES (?, ?, ?, 0, 0)", id, amount, currency);
  res.status(201).json(find(id));
});

app.get("/orders/:id", (req, res) => res.json(find(req.params.id)));

app.post("/orders/:id/shipment", (req, res) => {
  const order = find(req.params.id);
  if (order.shipped || order.paid < order.amount) refuse(409);
  run("UPDATE orders SET shipped = 1 WHERE id = ?", order.id);
  res.json(find(order.id));
});

app.use((error, req, res, next) => res.status(error.status ?? 500).json({ error: "refused" }));
app.listen(process.env.PORT, "127.0.0.1");
