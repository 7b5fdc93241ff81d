"""Clients and their mail. They are shared where they can be, since each password costs a hash."""

import json
import re

from accounts import fresh
from sign_ins import bearer

OFFICE_KEY = "office-7c1d94e0b6a35f28d41e"
LONG_PASSWORD = ("Долг платежом красен, займы — отдачею. " * 2)[:64]


def address():
    return fresh("kris.o'neil+").lower() + "@mail.example"


def open_account(service, email, key=OFFICE_KEY):
    return service.post("/accounts", json={"email": email}, headers={"X-Office-Key": key})


def in_use(service, email):
    """Whether an account has this address. One has afterwards."""
    return open_account(service, email).expect(201, 409).status == 409


def outbox(service):
    file = service.folder / "outbox.jsonl"
    lines = file.read_bytes().splitlines() if file.exists() else []
    return [json.loads(line) for line in lines if line.strip()]


def links(mails, page):
    """The recipient and the token of each link to `page`."""
    pattern = rf"https://portal\.example/{page}\?token=([\w.~=-]*[\w~=-])"
    return [(mail["to"], token) for mail in mails for token in re.findall(pattern, mail["text"])]


def mailed(service, email, page):
    """The tokens that `email` has been sent, oldest first."""
    return [token for to, token in links(outbox(service), page) if to.lower() == email.lower()]


def log_in(service, email, password):
    return service.post("/login", json={"email": email, "password": password})


def reset(service, token, password, **more):
    return service.post("/reset/confirm", json={"token": token, "password": password, **more})


def confirm(service, token, **more):
    return service.post("/email/confirm", json={"token": token, **more})


def me(service, token):
    return service.get("/me", headers=bearer(token))


class Client:
    def __init__(self, service, email=None):
        self.service, self.email = service, email or address()
        self.id = open_account(service, self.email).expect(201).json()["id"]
        self.password = self.usual = None

    def reset_link(self):
        self.service.post("/reset", json={"email": self.email}).expect(202)
        return mailed(self.service, self.email, "reset")[-1]

    def with_password(self, password=None):
        self.password = password or fresh("Paid in full 7! ")
        reset(self.service, self.reset_link(), self.password).expect(204)
        return self

    def sign_in(self):
        return log_in(self.service, self.email, self.password).expect(200).json()["token"]

    @property
    def token(self):
        if not self.usual or not me(self.service, self.usual).ok:
            self.usual = self.sign_in()
        return self.usual

    def ask_to_move(self, email, headers=(), **more):
        body = {"email": email, "password": self.password} | more
        return self.service.post("/email", json=body, headers=bearer(self.token) | dict(headers))

    def move_link(self, email):
        self.ask_to_move(email).expect(202)
        return mailed(self.service, email, "confirm-email")[-1]

    def move(self):
        email = address()
        confirm(self.service, self.move_link(email)).expect(204)
        self.email = email

    def is_reset_by(self, token, **more):
        password = fresh("Taken over 9! ")
        if not reset(self.service, token, password, **more).ok:
            return False
        taken = log_in(self.service, self.email, password).ok
        if taken:
            self.password = password
        return taken
