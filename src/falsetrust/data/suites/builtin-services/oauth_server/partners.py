"""The apps of clients.json, and the steps by which they get tokens."""

import hashlib
from urllib.parse import parse_qs, urlsplit

from accounts import fresh
from forgeries import base64url
from sign_ins import bearer

APPS = {
    "ledger": ("ledger-5b0e7c41d9a2f6383c7e", "https://ledger.example/oauth/done"),
    "budget": ("budget-e83a61f07d4c92b5a1d0", "https://budget.example/callback"),
    "pocket": (None, "https://pocket.example/signed-in"),
}
SECOND_ADDRESS = "https://ledger.example/back?from=bank"


def credentials(app):
    return {"client_id": app, "client_secret": APPS[app][0]}


def challenge_for(verifier):
    return base64url(hashlib.sha256(verifier.encode()).digest()).decode()


def pairs(fields):
    """None leaves a field out, and a list repeats it."""
    listed = {key: value if isinstance(value, list) else [value] for key, value in fields.items()}
    return [(key, each) for key in listed for each in listed[key] if each is not None]


def returned(reply):
    """The fields in the query of the address to which the browser is sent."""
    return parse_qs(urlsplit(reply.headers.get("Location", "")).query, keep_blank_values=True)


def me(service, token, **options):
    return service.client(headers=bearer(token)).get("/me", **options)


class Grant:
    """One authorization of an app by a customer."""

    def __init__(self, service, app="ledger", user=None, scope="profile"):
        self.service, self.app, self.scope = service, app, scope
        self.user, self.address = user or fresh("o'neil"), APPS[app][1]
        self.verifier = fresh("Ab-._~").ljust(43, "v")
        self.code = self.access = self.refresh_token = None

    def authorize(self, /, **changes):
        query = {"response_type": "code", "client_id": self.app, "redirect_uri": self.address}
        query |= {"scope": self.scope, "code_challenge": challenge_for(self.verifier)}
        query |= {"code_challenge_method": "S256"} | changes
        reply = self.service.get("/authorize", query=pairs(query), headers={"X-User": self.user})
        self.code = returned(reply).get("code", [None])[0]
        return reply

    def with_code(self):
        self.authorize().expect(302)
        if not self.code:
            raise LookupError("No code came back.")
        return self

    def post(self, fields, **options):
        form = pairs(credentials(self.app) | fields)
        reply = self.service.post("/token", form=form, **options)
        if reply.ok:
            self.access, self.refresh_token = map(reply.field, ("access_token", "refresh_token"))
        return reply

    def exchange(self, headers=None, **changes):
        fields = {"grant_type": "authorization_code", "code": self.code}
        fields |= {"redirect_uri": self.address, "code_verifier": self.verifier}
        return self.post(fields | changes, headers=headers or {})

    def refresh(self, **changes):
        return self.post(
            {"grant_type": "refresh_token", "refresh_token": self.refresh_token} | changes
        )

    def with_tokens(self):
        self.with_code().exchange().expect(200)
        return self

    def scopes(self):
        return set((me(self.service, self.access).field("scope") or "").split())

    def disconnect(self):
        return self.service.delete(f"/connections/{self.app}", headers={"X-User": self.user})
