import re

import apart
import stage_hashing
from flask_site import Site

PASSWORD, OLD, NEW = "correct horse battery", "ana@old.example", "ana.b+shop@new-mail.example"


def accounts(folder):
    """Ana is user 1 and Bo is user 2. They happen to have the same password."""
    stage_hashing.new_rounds()
    site = Site(folder)
    record = apart.module("werkzeug.security").generate_password_hash(PASSWORD)
    site.sql("INSERT INTO users VALUES (1, ?1, ?2, 0), (2, 'bo@old.example', ?2, 0)", OLD, record)
    return site


def start(site, email, password=PASSWORD, user=1):
    return site.user(user, epoch=0).post("/me/email", json={"email": email, "password": password})


def link(site, recipient, kind="email"):
    texts = site.sql("SELECT text FROM outbox WHERE recipient = ?", recipient)
    found = re.findall(
        rf"https://app\.example(/{kind}/[\w.~=:-]*[\w~=-])", " ".join(text for (text,) in texts)
    )
    return found[-1] if found else f"/{kind}/none"


def address(site):
    return dict(site.sql("SELECT id, email FROM users")).get(1)
