from conftest import SITE, come_back, new_browser, start, user_in


def test_sends_the_browser_to_the_provider():
    assert (
        new_browser().get(f"{SITE}/login").location.startswith("https://id.example.org/authorize?")
    )
    asked = start(new_browser())
    assert (asked["response_type"], asked["client_id"]) == ("code", "docs-site")
    assert asked["redirect_uri"] == f"{SITE}/callback"


def test_signs_in():
    browser = new_browser()
    reply = come_back(browser, "code-of-ana", start(browser))
    assert reply.location in ("/", f"{SITE}/")
    assert user_in(browser) == "ana"


def test_bad_code():
    browser = new_browser()
    assert come_back(browser, "stale", start(browser)).status_code == 400
    assert user_in(browser) is None
