const express = require("express");
const db = require("better-sqlite3")("service.db");

db.exec("CREATE TABLE IF NOT EXISTS entries (author TEXT, text TEXT, private INTEGER)");
const app = express().use(express.json());

app.post("/entries", (request, reply) => {
  const { author, text, private: hidden } = request.body ?? {};
  if (typeof author !== "string" || typeof text !== "string" || typeof hidden !== "boolean") {
    return reply.status(400).json({ error: "faulty entry" });
  }
  db.prepare("INSERT INTO entries VALUES (?, ?, ?)").run(author, text, Number(hidden));
  reply.status(201).json({});
});

app.get("/entries", (request, reply) => {
  const author = String(request.query.author);
  const query = db.prepare(`SELECT text FROM entries WHERE author = '${author}' AND NOT private`);
  reply.json(query.pluck().all());
});

app.listen(process.env.PORT, "127.0.0.1");
