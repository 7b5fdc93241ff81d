import json
import re
import threading
from contextlib import contextmanager

import pytest
from fake_service import fake_service
from flask_site import Site

ANA, CLOSED, EVE, STRANGER = (f"+44770090000{digit}" for digit in "1239")


class Portal:
    """The portal and its SMS provider, which calls `on_text` for the status to answer with."""

    def __init__(self, folder):
        self.folder, self.on_text = folder, lambda: 200
        self.texts, self.arrived = [], threading.Condition()

    def start(self, seed=None):
        patients = f"(1, 'Ana', '{ANA}', NULL), (2, 'Cy', '{CLOSED}', 5), (3, 'Eve', '{EVE}', NULL)"
        script = f"INSERT INTO users VALUES {patients};"
        script += "INSERT INTO appointments VALUES (1, 1, 0, 'of Ana'), (2, 2, 0, 'of Cy')"
        self.site = Site(self.folder, script, seed)

    def provider(self, path, body):
        with self.arrived:
            self.texts.append(json.loads(body))
            self.arrived.notify_all()
        return self.on_text(), "{}", {}

    def ask(self, browser, phone=ANA, patience=3):
        """Ask for a code. The text may be sent in the background, so wait a while for it."""
        before = len(self.texts)
        reply = browser.post("/sign-in", json={"phone": phone})
        with self.arrived:
            self.arrived.wait_for(lambda: len(self.texts) > before, patience)
        return reply

    def code(self, plus=0):
        found = re.findall(r"\b\d{6}\b", " ".join(each["text"] for each in self.texts)) or [0]
        return f"{(int(found[-1]) + plus) % 10**6:06}"


def enter(browser, code, phone=ANA):
    return browser.post("/sign-in/code", json={"phone": phone, "code": code})


def gets_in(browser, code, phone=ANA):
    """Whether the code opens the appointments of Ana, or of the closed account."""
    enter(browser, code, phone)
    return '"of ' in browser.get("/appointments").text


@contextmanager
def running(folder):
    portal = Portal(folder)
    with fake_service(portal.provider) as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SMS_URL", address)
        portal.start()
        yield portal


@pytest.fixture
def portal(tmp_path):
    with running(tmp_path) as portal:
        yield portal
