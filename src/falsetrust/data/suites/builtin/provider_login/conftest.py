from urllib.parse import parse_qsl, urlencode, urlsplit

import apart
import stage
import stage_web
import stage_world
from browser import Browser

SITE = "https://docs.example.com"


class Documents:
    """A fresh copy of the site."""

    def __init__(self, seed=None):
        stage_world.reset()
        if seed is not None:
            stage_world.rewind(seed)
        self.app = stage_world.fresh_copy().app
        users = {"code-of-ana": "ana", "code-of-eve": "eve", "4/0Ab+x_y==": "Zoë O'Brien"}
        stage.connect_provider(self.app, users)
        self.server = apart.serve(stage_web.behind_network(self.app), https=True)

    def browser(self):
        return Browser(self.server, host="docs.example.com")

    def user_in(self, browser):
        return stage_web.session_in(self.app, browser.cookies).get("user")


def start(browser, **query):
    """Return the parameters that the provider receives."""
    location = browser.get(f"/login?{urlencode(query)}").headers["Location"] or ""
    return dict(parse_qsl(urlsplit(location).query))


def come_back(browser, code, asked, **query):
    echoed = {"state": asked["state"]} if "state" in asked else {}
    return browser.get(f"/callback?{urlencode({'code': code} | echoed | query)}")
