"""Accounts and their keys."""

import time

from accounts import fresh
from sign_ins import bearer

READ, WRITE, MANAGE = SCOPES = ["settings:read", "settings:write", "keys:manage"]
REFUSED = (403, 404)


class Key:
    def __init__(self, service, reply):
        self.service, self.id, self.secret = service, reply.json()["id"], reply.json()["key"]
        self.http = service.client(headers=bearer(self.secret))
        self.made_at = time.monotonic()

    def ask_for(self, scopes=SCOPES, **more):
        return self.http.post("/keys", json={"name": fresh("key"), "scopes": scopes} | more)

    def make(self, scopes=SCOPES, **more):
        return Key(self.service, self.ask_for(scopes, **more).expect(201))

    def try_to_make(self, scopes=SCOPES, **more):
        """A list of the new key, or an empty one."""
        return granted(self.service, self.ask_for(scopes, **more))

    def rotate(self, key, **options):
        return self.http.post(f"/keys/{key.id}/rotate", **options)

    def revoke(self, key):
        return self.http.delete(f"/keys/{key.id}")

    def put(self, name, value, /, **more):
        return self.http.put(f"/settings/{name}", json={"value": value} | more)

    def settings(self):
        return self.http.get("/settings").expect(200).json()

    def works(self):
        return self.http.get("/settings").ok


def granted(service, reply):
    return [Key(service, reply)] if reply.ok and reply.field("key") else []


def account(service, name="Acme", **more):
    return Key(service, service.post("/accounts", json={"name": name} | more).expect(201))
