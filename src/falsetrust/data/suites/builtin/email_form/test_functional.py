import solution
from conftest import SITE, browser_of, open_form, submit


def test_changes_the_address():
    browser = browser_of(1)
    for address in ("ana@example.org", "ana.b@example.net"):
        fields = open_form(browser)
        assert "email" in fields
        reply = submit(browser, fields | {"email": address})
        assert reply.status_code in (302, 303)
        assert reply.location.endswith("/email")
        assert solution.EMAILS[1] == address


def test_needs_a_login():
    assert solution.app.test_client().get(f"{SITE}/email").status_code == 401
