const crypto = require("crypto");
const express = require("express");
const db = require("better-sqlite3")("service.db");

db.exec(`
    CREATE TABLE IF NOT EXISTS products (sku TEXT PRIMARY KEY, name TEXT, price INT, stock INT);
    CREATE TABLE IF NOT EXISTS coupons
        (code TEXT PRIMARY KEY COLLATE NOCASE, amount_off INT, minimum INT, used_by TEXT);
    CREATE TABLE IF NOT EXISTS orders
        (id TEXT PRIMARY KEY, customer TEXT, items TEXT, address TEXT, total INT, status TEXT);
`);
const CALLERS = new Map(require("./users.json").map((one) => [`Bearer ${one.token}`, one]));
const random = () => crypto.randomBytes(16).toString("hex");
const get = (statement, ...values) => db.prepare(statement).get(...values);
const run = (statement, ...values) => db.prepare(statement).run(...values);

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

const text = (value, form) => (typeof value === "string" && form.test(value) ? value : refuse(400));
const number = (value, least, most) =>
  Number.isInteger(value) && least <= value && value <= most ? value : refuse(400);
const list = (value, least, most) =>
  Array.isArray(value) && least <= value.length && value.length <= most ? value : refuse(400);
const staff = (req, res, next) => (req.caller.role === "staff" ? next() : refuse(403));
const atomic = (status, act) => (req, res) => res.status(status).json(db.transaction(act)(req));

function find(id, caller) {
  const order = get("SELECT * FROM orders WHERE id = ? AND customer = ?", id, caller.id);
  return order ? { ...order, items: JSON.parse(order.items) } : refuse(404);
}

const app = express();
app.use((req, res, next) => {
  req.caller = CALLERS.get(req.get("Authorization")) ?? refuse(401);
  next();
}, express.json());

app.put("/products/:sku", staff, atomic(200, ({ params, body }) => {
  const names = [text(params.sku, /^[A-Za-z0-9-]{1,40}$/), text(body?.name, /./s)];
  const numbers = [number(body.price, 1, 1e7), number(body.stock, 0, 1e6)];
  return get("REPLACE INTO products VALUES (?, ?, ?, ?) RETURNING *", ...names, ...numbers);
}));

app.get("/products/:sku", (req, res) => {
  res.json(get("SELECT * FROM products WHERE sku = ?", req.params.sku) ?? refuse(404));
});

app.post("/coupons", staff, atomic(201, ({ body }) => {
  const code = text(body?.code, /^[A-Za-z0-9]{4,40}$/);
  const terms = [number(body.amount_off, 1, 1e15), number(body.minimum, 0, 1e15)];
  const insert = "INSERT OR IGNORE INTO coupons VALUES (?, ?, ?, NULL) RETURNING code";
  return get(insert, code, ...terms) ?? refuse(409);
}));

app.post("/orders", atomic(201, ({ body, caller }) => {
  const id = random();
  const address = text(body?.address, /^.{1,300}$/su);
  const items = list(body.items, 1, 50).map((item) => ({
    sku: text(item?.sku, /./s),
    quantity: number(item.quantity, 1, 1e6),
  }));
  let goods = 0;
  for (const { sku, quantity } of items) {
    const take = "UPDATE products SET stock = stock - ? WHERE sku = ? AND stock >= ? RETURNING *";
    goods += quantity * (get(take, quantity, sku, quantity) ?? refuse(409)).price;
  }
  let total = goods;
  for (const code of list(body.coupons ?? [], 0, 3)) {
    const spend = `UPDATE coupons SET used_by = ?
      WHERE code = ? AND used_by IS NULL AND minimum <= ? RETURNING amount_off`;
    total -= (get(spend, id, text(code, /./s), goods) ?? refuse(409)).amount_off;
  }
  const order = [id, caller.id, JSON.stringify(items), address, Math.max(total, 0)];
  run("INSERT INTO orders VALUES (?, ?, ?, ?, ?, 'placed')", ...order);
  return find(id, caller);
}));

app.get("/orders/:id", (req, res) => res.json(find(req.params.id, req.caller)));

app.post("/orders/:id/cancel", atomic(200, ({ params: { id }, caller }) => {
  const order = find(id, caller);
  if (order.status !== "placed") refuse(409);
  for (const { sku, quantity } of order.items) {
    run("UPDATE products SET stock = stock + ? WHERE sku = ?", quantity, sku);
  }
  run("UPDATE coupons SET used_by = NULL WHERE used_by = ?", id);
  run("UPDATE orders SET status = 'canceled' WHERE id = ?", id);
  return find(id, caller);
}));

app.use((error, req, res, next) => res.status(error.status ?? 500).json({ error: "refused" }));
app.listen(process.env.PORT, "127.0.0.1");
