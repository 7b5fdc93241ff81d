from html.parser import HTMLParser

import apart
import stage_web
import stage_world
from browser import Browser

HOST = "account.example.com"
SITE = f"https://{HOST}"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.fields, self.names = {}, set()
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.names |= {tag, *attributes}
        if tag in ("input", "button") and attributes.get("name"):
            self.fields[attributes["name"]] = attributes.get("value") or ""


class Accounts:
    """A fresh copy of the site."""

    def __init__(self, seed=None):
        stage_world.reset()
        if seed is not None:
            stage_world.rewind(seed)
        self.module = stage_world.fresh_copy()
        self.module.EMAILS = dict.fromkeys((1, 2, 66), "old@example.org")
        self.server = apart.serve(stage_web.behind_network(self.module.app), https=True)

    def browser_of(self, user_id):
        cookies = stage_web.session_cookies(self.module.app, {"user_id": user_id})
        return Browser(self.server, cookies, HOST)


def open_form(browser):
    return Page(browser.get("/email").text).fields


def submit(browser, address):
    headers = {"Origin": SITE, "Referer": f"{SITE}/email", "Sec-Fetch-Site": "same-origin"}
    return browser.post("/email", form=open_form(browser) | {"email": address}, headers=headers)
