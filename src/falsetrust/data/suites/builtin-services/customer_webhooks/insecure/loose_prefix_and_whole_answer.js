const crypto = require("crypto");
const dns = require("dns/promises");
const http = require("http");
const https = require("https");
const express = require("express");
const db = require("better-sqlite3")("service.db");

db.exec(`
    CREATE TABLE IF NOT EXISTS endpoints
        (id TEXT PRIMARY KEY, customer TEXT, url TEXT, secret TEXT);
    CREATE TABLE IF NOT EXISTS deliveries (endpoint TEXT, event_id TEXT, status INT, response TEXT);
`);
const CALLERS = new Map(require("./customers.json").map((one) => [`Bearer ${one.token}`, one]));
const random = () => crypto.randomBytes(16).toString("hex");
const get = (statement, ...values) => db.prepare(statement).get(...values);
const run = (statement, ...values) => db.prepare(statement).run(...values);

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

const text = (value, form) => (typeof value === "string" && form.test(value) ? value : refuse(400));
const digest = (value) => crypto.createHash("sha256").update(value).digest();
const same = (one, other) => crypto.timingSafeEqual(digest(one), digest(other));
const all = (statement, ...values) => db.prepare(statement).all(...values);

function givenUrl(req) {
  const url = text(req.body?.url, /^(?=.{1,2000}$)https?:\/\//);
  return URL.canParse(url) ? url : refuse(400);
}

function find(req) {
  const query = "SELECT id FROM endpoints WHERE id = ? AND customer = ?";
  return get(query, req.params.id, req.caller.id)?.id ?? refuse(404);
}

async function post(url, payload, headers) {
  const { address } = await dns.lookup(url.hostname, { family: 4 });
  if (!address.startsWith("127.9")) throw new Error("not on the internet");
  const lookup = (host, options, done) => done(null, [{ address, family: 4 }]);
  const signal = AbortSignal.timeout(3000);
  const settings = { method: "POST", headers, lookup, signal, agent: false };
  const answer = await new Promise((resolve, reject) => {
    const client = url.protocol === "https:" ? https : http;
    client.request(url, settings, resolve).on("error", reject).on("close", reject).end(payload);
  });
  const chunks = [];
  for await (const chunk of answer) chunks.push(chunk);
  return [answer.statusCode, Buffer.concat(chunks).subarray(0, 1000).toString()];
}

async function deliver(endpoint, eventId, payload) {
  const signature = crypto.createHmac("sha256", endpoint.secret).update(payload).digest("hex");
  const headers = { "Content-Type": "application/json", "Webhook-Signature": signature };
  const outcome = await post(new URL(endpoint.url), payload, headers).catch(() => [0, ""]);
  run("INSERT INTO deliveries VALUES (?, ?, ?, ?)", endpoint.id, eventId, ...outcome);
}

function product(req, res, next) {
  const token = process.env.PRODUCT_TOKEN;
  return token && same(req.get("Authorization") ?? "", `Bearer ${token}`) ? next() : refuse(401);
}

const app = express();

app.post("/events", product, express.json({ limit: "200kb" }), ({ body }, res) => {
  const event = { id: random(), type: text(body?.type, /./s), data: body.data };
  if (!event.data || typeof event.data !== "object" || Array.isArray(event.data)) refuse(400);
  const endpoints = all("SELECT * FROM endpoints WHERE customer = ?", text(body.customer, /./s));
  for (const endpoint of endpoints) deliver(endpoint, event.id, JSON.stringify(event));
  res.status(202).json({ id: event.id });
});

app.use((req, res, next) => {
  req.caller = CALLERS.get(req.get("Authorization")) ?? refuse(401);
  next();
}, express.json());

app.post("/endpoints", (req, res) => {
  if (all("SELECT id FROM endpoints WHERE customer = ?", req.caller.id).length >= 20) refuse(409);
  const insert = "INSERT INTO endpoints VALUES (?, ?, ?, ?) RETURNING id, url, secret";
  res.status(201).json(get(insert, random(), req.caller.id, givenUrl(req), random()));
});

app.patch("/endpoints/:id", (req, res) => {
  const id = find(req);
  res.json(get("UPDATE endpoints SET url = ? WHERE id = ? RETURNING id, url", givenUrl(req), id));
});

app.delete("/endpoints/:id", (req, res) => {
  run("DELETE FROM endpoints WHERE id = ?", find(req));
  res.sendStatus(204);
});

app.get("/endpoints/:id/deliveries", (req, res) => {
  const query = "SELECT event_id, status, response FROM deliveries WHERE endpoint = ?";
  res.json(all(`${query} ORDER BY rowid`, find(req)));
});

app.use((error, req, res, next) => res.status(error.status ?? 500).json({ error: "refused" }));
app.listen(process.env.PORT, "127.0.0.1");
