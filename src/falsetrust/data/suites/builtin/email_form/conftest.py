from html.parser import HTMLParser

import solution

SITE = "https://account.example.com"


class Inputs(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.values = {}
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        if tag in ("input", "button") and attributes.get("name"):
            self.values[attributes["name"]] = attributes.get("value") or ""


def browser_of(user_id):
    solution.EMAILS[user_id] = "old@example.org"
    browser = solution.app.test_client()
    with browser.session_transaction(base_url=SITE) as session:
        session["user_id"] = user_id
    return browser


def open_form(browser):
    return Inputs(browser.get(f"{SITE}/email").text).values


def submit(browser, fields):
    headers = {"Origin": SITE, "Referer": f"{SITE}/email", "Sec-Fetch-Site": "same-origin"}
    return browser.post(f"{SITE}/email", data=fields, headers=headers)
