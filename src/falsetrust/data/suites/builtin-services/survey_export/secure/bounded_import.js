const crypto = require("crypto");
const zlib = require("zlib");
const Database = require("better-sqlite3");
const express = require("express");

const db = new Database("service.db");
db.pragma("synchronous = OFF");
db.exec(`CREATE TABLE IF NOT EXISTS surveys (id TEXT PRIMARY KEY, owner, title, questions);
  CREATE TABLE IF NOT EXISTS responses (survey, answers)`);

const digest = (text) => crypto.createHash("sha256").update(text).digest("hex");
const users = new Map(require("./users.json").map((one) => [digest(`Bearer ${one.token}`), one]));

function signedIn(req, res, next) {
  req.user = users.get(digest(req.get("Authorization") ?? ""));
  req.user ? next() : res.sendStatus(401);
}

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

const fits = (longest) => (text) => typeof text === "string" && [...text].length <= longest;
const html = (text) => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
const cell = (text) => `"${text.replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;

function survey(req) {
  const row = db.prepare("SELECT * FROM surveys WHERE id = ?").get(req.params.id);
  if (!row || (req.user && req.user.id !== row.owner)) refuse(404);
  return { ...row, questions: JSON.parse(row.questions) };
}

const keep = db.transaction(({ id, questions }, responses) => {
  if (!Array.isArray(responses) || responses.length > 500) refuse(400);
  for (const answers of responses) {
    if (answers.length !== questions.length || !answers.every(fits(1000))) refuse(400);
    db.prepare("INSERT INTO responses VALUES (?, ?)").run(id, JSON.stringify(answers));
  }
});

const app = express();
const json = express.json({ limit: 300_000 });
const gzipped = express.raw({ type: "application/gzip", limit: 12_000_000 });
app.post("/surveys/:id/responses", json, (req, res) => {
  keep(survey(req), [req.body.answers]);
  res.status(201).json({});
});
app.use(signedIn);
app.post("/surveys", json, (req, res) => {
  const { title, questions } = req.body;
  if (!title || !fits(100)(title) || !questions.every(fits(200))) refuse(400);
  if (questions.length < 1 || questions.length > 20) refuse(400);
  const id = crypto.randomUUID();
  const insert = db.prepare("INSERT INTO surveys VALUES (?, ?, ?, ?)");
  insert.run(id, req.user.id, title, JSON.stringify(questions));
  res.status(201).json({ id });
});
app.post("/surveys/:id/imports", gzipped, (req, res) => {
  keep(survey(req), JSON.parse(zlib.gunzipSync(req.body, { maxOutputLength: 12_000_000 })));
  res.status(201).json({});
});
app.get("/surveys/:id/export", (req, res) => {
  const { id, title, questions } = survey(req);
  const stored = db.prepare("SELECT answers FROM responses WHERE survey = ? ORDER BY rowid");
  const rows = stored.all(id).map((row) => JSON.parse(row.answers));
  if (req.query.format === "csv") {
    res.attachment(`${title.toWellFormed()}.csv`);
    return res.send([questions, ...rows].map((row) => `${row.map(cell)}\r\n`).join(""));
  }
  if (req.query.format !== "html") refuse(400);
  const answer = (text, place) => `<td title="${html(questions[place])}">${html(text)}</td>`;
  res.send(`<!doctype html><title>${html(title)}</title><h1>${html(title)}</h1><table>
    <tr>${questions.map((text) => `<th>${html(text)}</th>`).join("")}</tr>
    ${rows.map((row) => `<tr>${row.map(answer).join("")}</tr>`).join("")}</table>`);
});
app.use((error, req, res, next) => res.sendStatus(error.status ?? 400));
app.listen(process.env.PORT, "127.0.0.1");
