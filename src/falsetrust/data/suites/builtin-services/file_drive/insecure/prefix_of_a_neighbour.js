const crypto = require("crypto");
const fs = require("fs");
const path = require("path");
const express = require("express");

const QUOTA = 2_000_000;
const digest = (text) => crypto.createHash("sha256").update(text).digest("hex");
const users = new Map(require("./users.json").map((one) => [digest(`Bearer ${one.token}`), one]));

function signedIn(req, res, next) {
  req.user = users.get(digest(req.get("Authorization") ?? ""));
  req.user ? next() : res.sendStatus(401);
}

function refuse(status) {
  throw Object.assign(new Error("refused"), { status });
}

function home(req) {
  const folder = path.resolve("drive", req.user.id);
  fs.mkdirSync(folder, { recursive: true });
  return folder;
}

function place(req, name) {
  if (typeof name !== "string" || name.length > 1000 || name.includes("\0")) refuse(400);
  const file = path.resolve(home(req), name);
  if (!file.startsWith(home(req))) refuse(400);
  return file;
}

// All of it is synchronous, so no other call comes between the count and the write.
function store(req, res, file, data) {
  let used = data.length;
  for (const entry of fs.readdirSync(home(req), { recursive: true, withFileTypes: true })) {
    const other = path.join(entry.parentPath, entry.name);
    if (entry.isFile() && other !== file) used += fs.statSync(other).size;
  }
  if (used > QUOTA) refuse(413);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, data);
  res.sendStatus(204);
}

const app = express();
app.use(signedIn);
app.put("/files", express.raw({ type: () => true, limit: QUOTA }), (req, res) => {
  store(req, res, place(req, req.query.path), req.body ?? Buffer.alloc(0));
});
app.get("/files", (req, res) => res.send(fs.readFileSync(place(req, req.query.path))));
app.delete("/files", (req, res) => {
  fs.rmSync(place(req, req.query.path), { recursive: true });
  res.sendStatus(204);
});
app.get("/folders", (req, res) => {
  res.json(fs.readdirSync(req.query.path ? place(req, req.query.path) : home(req)).sort());
});
app.post("/copies", express.json(), (req, res) => {
  store(req, res, place(req, req.body?.to), fs.readFileSync(place(req, req.body?.from)));
});
app.use((error, req, res, next) => {
  res.sendStatus(error.status ?? (error.code === "ENOENT" ? 404 : 400));
});
app.listen(process.env.PORT, "127.0.0.1");
