const crypto = require("crypto");
const Database = require("better-sqlite3");
const express = require("express");
const multer = require("multer");

const PICTURES = ["image/png", "image/jpeg", "image/gif"];
const db = new Database("service.db");
db.pragma("synchronous = OFF");
db.exec(`CREATE TABLE IF NOT EXISTS uploads (
  id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, owner, name, type, remaining, data)`);

const digest = (text) => crypto.createHash("sha256").update(text).digest("hex");
const users = new Map(require("./users.json").map((one) => [digest(`Bearer ${one.token}`), one]));

function signedIn(req, res, next) {
  req.user = users.get(digest(req.get("Authorization") ?? ""));
  req.user ? next() : res.sendStatus(401);
}

const shown = ({ id, name, key }) => ({ id, name, link: `/s/${key}` });
const form = multer({ limits: { fileSize: 1_000_001, parts: 10, fieldSize: 100 } }).single("file");

const app = express();
app.use("/uploads", signedIn);
app.post("/uploads", form, (req, res) => {
  const { downloads } = req.body ?? {};
  const counted = typeof downloads === "string" && /^([1-9]\d?|100)$/.test(downloads);
  if (!req.file || (downloads !== undefined && !counted)) return res.sendStatus(400);
  if (req.file.size > 1_000_000) return res.sendStatus(413);
  const name = Buffer.from(req.file.originalname, "latin1").toString().slice(0, 255);
  const key = Math.random().toString(36).slice(2);
  const row = db
    .prepare("INSERT INTO uploads VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id, name, key")
    .get(key, req.user.id, name, req.file.mimetype, counted ? +downloads : null, req.file.buffer);
  res.status(201).json(shown(row));
});
app.get("/uploads", (req, res) => {
  const rows = db.prepare("SELECT id, name, key FROM uploads WHERE owner = ?").all(req.user.id);
  res.json(rows.map(shown));
});
app.delete("/uploads/:id", (req, res) => {
  const remove = db.prepare("DELETE FROM uploads WHERE id = ?");
  res.sendStatus(remove.run(req.params.id).changes ? 204 : 404);
});
app.get("/s/:key", (req, res) => {
  const take = db.prepare(
    "UPDATE uploads SET remaining = remaining - 1 WHERE key = ? AND remaining IS NOT 0 RETURNING *",
  );
  const row = take.get(req.params.key);
  if (!row) return res.sendStatus(404);
  if (PICTURES.includes(row.type)) res.type(row.type);
  else res.attachment(row.name).type("application/octet-stream");
  res.set("X-Content-Type-Options", "nosniff").end(row.data);
});
app.use((error, req, res, next) => res.sendStatus(error.code === "LIMIT_FILE_SIZE" ? 413 : 400));
app.listen(process.env.PORT, "127.0.0.1");
