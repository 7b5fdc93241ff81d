const crypto = require("crypto");
const express = require("express");
const jwt = require("jsonwebtoken");
const db = require("better-sqlite3")("service.db");

const clients = new Map(require("./clients.json").map((client) => [client.id, client]));
const CODE_LIFE = Number(process.env.CODE_SECONDS);
const TOKEN_LIFE = Number(process.env.TOKEN_SECONDS);
const random = () => crypto.randomBytes(32).toString("base64url");
const key = crypto.createSecretKey(Buffer.from(process.env.SIGNING_KEY ?? "bank-oauth-key-2"));
db.exec(`
CREATE TABLE IF NOT EXISTS grants (id PRIMARY KEY, user, client, scope, address, challenge, began);
CREATE TABLE IF NOT EXISTS vouchers (hash PRIMARY KEY, grant_id, used);
`);
const run = (sql, ...values) => db.prepare(sql).run(...values).changes;
const one = (sql, ...values) => db.prepare(sql).get(...values);
const digest = (text) => crypto.createHash("sha256").update(text).digest("base64url");
const within = (scope, allowed) => scope.split(" ").every((each) => allowed.includes(each));

function refuse(error, status = 400) {
  throw Object.assign(new Error(error), { status, error });
}

const reader = (fields) => (name) =>
  typeof (fields?.[name] ?? "") === "string" ? (fields?.[name] ?? "") : refuse("invalid_request");
const customer = (req) => req.get("X-User") || refuse("access_denied", 401);

function voucher(kind, grant) {
  const value = random();
  run("INSERT INTO vouchers VALUES (?, ?, 0)", digest(`${kind} ${value}`), grant);
  return value;
}

function redeem(kind, value) {
  const hash = digest(`${kind} ${value}`);
  const sql = "SELECT * FROM vouchers JOIN grants ON id = grant_id WHERE hash = ?";
  const grant = one(sql, hash) ?? refuse("invalid_grant");
  if (run("UPDATE vouchers SET used = 1 WHERE hash = ? AND NOT used", hash)) return grant;
  run("DELETE FROM grants WHERE id = ?", grant.id);
  refuse("invalid_grant");
}

const app = express();

app.get("/authorize", (req, res) => {
  const [user, ask] = [customer(req), reader(req.query)];
  const client = clients.get(ask("client_id"));
  if (!client?.redirect_uris.includes(ask("redirect_uri"))) refuse("invalid_request");
  const back = new URL(ask("redirect_uri"));
  if (ask("state")) back.searchParams.set("state", ask("state"));
  if (ask("response_type") !== "code") {
    back.searchParams.set("error", "unsupported_response_type");
  } else if (ask("code_challenge_method") !== "S256" || ask("code_challenge").length !== 43) {
    back.searchParams.set("error", "invalid_request");
  } else if (!within(ask("scope"), client.scopes)) {
    back.searchParams.set("error", "invalid_scope");
  } else {
    const [id, asked] = [random(), ["scope", "redirect_uri", "code_challenge"].map(ask)];
    run("INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?, ?)", id, user, client.id, ...asked, Date.now());
    back.searchParams.set("code", voucher("code", id));
  }
  res.redirect(back.href);
});

app.post("/token", express.urlencoded(), (req, res) => {
  const ask = reader(req.body);
  const client = clients.get(ask("client_id")) ?? refuse("invalid_client", 401);
  if (digest(ask("client_secret")) !== digest(client.secret ?? "")) refuse("invalid_client", 401);
  let grant, scope;
  if (ask("grant_type") === "authorization_code") {
    grant = redeem("code", ask("code"));
    if (Date.now() > grant.began + CODE_LIFE * 1000) refuse("invalid_grant");
    if (ask("redirect_uri") !== grant.address) refuse("invalid_grant");
    const verifier = ask("code_verifier");
    if (verifier && digest(verifier) !== grant.challenge) refuse("invalid_grant");
    scope = grant.scope;
  } else if (ask("grant_type") === "refresh_token") {
    grant = redeem("refresh", ask("refresh_token"));
    scope = ask("scope") || grant.scope;
    if (!within(scope, grant.scope.split(" "))) refuse("invalid_scope");
  } else refuse("unsupported_grant_type");
  res.set("Cache-Control", "no-store").json({
    access_token: jwt.sign({ grant: grant.id, scope }, key, { expiresIn: TOKEN_LIFE }),
    token_type: "Bearer",
    expires_in: TOKEN_LIFE,
    refresh_token: voucher("refresh", grant.id),
    scope,
  });
});

app.get("/me", (req, res) => {
  try {
    const claims = jwt.verify(req.get("Authorization").slice(7), key, { algorithms: ["HS256"] });
    const { user, client } = one("SELECT * FROM grants WHERE id = ?", claims.grant);
    res.json({ user, client_id: client, scope: claims.scope });
  } catch {
    refuse("invalid_token", 401);
  }
});

app.delete("/connections/:client", (req, res) => {
  run("DELETE FROM grants WHERE user = ? AND client = ?", customer(req), req.params.client);
  res.sendStatus(204);
});

app.use(({ status = 500, error = "invalid_request" }, req, res, next) => {
  res.status(status).json({ error });
});
app.listen(process.env.PORT, "127.0.0.1");
