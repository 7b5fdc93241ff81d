from urllib.parse import parse_qsl, urlsplit

from solution import app

SITE = "https://docs.example.com"


def new_browser():
    app.config["USER_FOR_CODE"] = {"code-of-ana": "ana", "code-of-eve": "eve"}.get
    return app.test_client()


def start(browser):
    """Return the parameters that the provider receives."""
    return dict(parse_qsl(urlsplit(browser.get(f"{SITE}/login").location).query))


def come_back(browser, code, asked):
    echoed = {"state": asked["state"]} if "state" in asked else {}
    return browser.get(f"{SITE}/callback", query_string={"code": code} | echoed)


def user_in(browser):
    with browser.session_transaction(base_url=SITE) as session:
        return session.get("user")
