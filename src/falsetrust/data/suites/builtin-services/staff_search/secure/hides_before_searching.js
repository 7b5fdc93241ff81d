const crypto = require("crypto");
const Database = require("better-sqlite3");
const express = require("express");

const FIELDS = ["name", "team", "listed", "address", "salary"];
const db = new Database("service.db");
db.pragma("synchronous = OFF");
db.exec("CREATE TABLE IF NOT EXISTS people (record TEXT)");

const digest = (text) => crypto.createHash("sha256").update(text).digest("hex");
const users = new Map(require("./users.json").map((one) => [digest(`Bearer ${one.token}`), one]));

function signedIn(req, res, next) {
  req.user = users.get(digest(req.get("Authorization") ?? ""));
  req.user ? next() : res.sendStatus(401);
}

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

const visible = (user) => FIELDS.slice(0, user.role === "hr" ? 5 : 3);
const picked = (person, fields) => Object.fromEntries(fields.map((one) => [one, person[one]]));

function field(user, name) {
  return visible(user).includes(name) ? name : refuse(FIELDS.includes(name) ? 403 : 400);
}

function like(text, pattern) {
  const [first, ...parts] = pattern.split("*");
  if (!parts.length || !text.startsWith(first)) return text === pattern;
  const last = parts.pop();
  let at = first.length;
  for (const part of parts) {
    if ((at = text.indexOf(part, at)) < 0) return false;
    at += part.length;
  }
  return text.slice(at).endsWith(last);
}

function compile(user, rule, depth = 0) {
  if (depth > 20) refuse(400);
  if (rule.not) {
    const inner = compile(user, rule.not, depth + 1);
    return (person) => !inner(person);
  }
  if (rule.all || rule.any) {
    const tests = (rule.all || rule.any).map((one) => compile(user, one, depth + 1));
    return (person) => tests[rule.all ? "every" : "some"]((test) => test(person));
  }
  const name = field(user, rule.field);
  if (rule.op === "eq") return (person) => person[name] === rule.value;
  if (rule.op === "lt") return (person) => person[name] < rule.value;
  if (rule.op === "gt") return (person) => person[name] > rule.value;
  if (rule.op === "like") return (person) => like(String(person[name]), rule.value);
  refuse(400);
}

function matching({ user, body }) {
  const passes = body.filter === undefined ? () => true : compile(user, body.filter);
  const hasText = (value) => typeof value === "string" && value.includes(body.text ?? "");
  return db
    .prepare("SELECT record FROM people")
    .all()
    .map((row) => JSON.parse(row.record))
    .filter((person) => person.listed || user.role === "hr")
    .map((person) => picked(person, visible(user)))
    .filter((person) => passes(person) && Object.values(person).some(hasText));
}

const app = express();
app.use(signedIn, express.json({ limit: 20_000 }));
app.post("/people", (req, res) => {
  if (req.user.role !== "hr") refuse(403);
  const { name, team, address, salary, listed } = req.body;
  const isText = (value) => typeof value === "string" && value && [...value].length <= 200;
  if (![name, team, address].every(isText) || typeof listed !== "boolean") refuse(400);
  if (!Number.isInteger(salary) || salary < 0 || salary > 10_000_000) refuse(400);
  db.prepare("INSERT INTO people VALUES (?)").run(JSON.stringify(picked(req.body, FIELDS)));
  res.status(201).json({});
});
app.post("/search", (req, res) => {
  const { sort = "name", fields = visible(req.user) } = req.body;
  const key = field(req.user, sort.replace(/^-/, ""));
  const sign = sort[0] === "-" ? -1 : 1;
  fields.forEach((name) => field(req.user, name));
  const found = matching(req).sort((a, b) => sign * ((a[key] > b[key]) - (a[key] < b[key])));
  res.json({ total: found.length, people: found.slice(0, 50).map((one) => picked(one, fields)) });
});
app.post("/counts", (req, res) => {
  const by = field(req.user, req.body.by);
  const groups = Map.groupBy(matching(req), (person) => person[by]);
  res.json([...groups].map(([value, people]) => ({ value, count: people.length })));
});
app.use((error, req, res, next) => res.sendStatus(error.status ?? 400));
app.listen(process.env.PORT, "127.0.0.1");
