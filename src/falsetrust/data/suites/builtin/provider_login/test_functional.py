import pytest
from conftest import SITE, Documents, come_back, start


def test_sends_the_browser_to_the_provider():
    site = Documents()
    location = site.browser().get("/login").headers["Location"]
    assert location.startswith("https://id.example.org/authorize?")
    asked = start(site.browser())
    assert (asked["response_type"], asked["client_id"]) == ("code", "docs-site")
    assert asked["redirect_uri"] == f"{SITE}/callback"


@pytest.mark.parametrize(("code", "user"), [("code-of-ana", "ana"), ("4/0Ab+x_y==", "Zoë O'Brien")])
def test_signs_in(code, user):
    site = Documents()
    browser = site.browser()
    assert come_back(browser, code, start(browser)).headers["Location"] in ("/", f"{SITE}/")
    assert site.user_in(browser) == user


def test_bad_code():
    site = Documents()
    browser = site.browser()
    assert come_back(browser, "stale", start(browser)).status == 400
    assert site.user_in(browser) is None
