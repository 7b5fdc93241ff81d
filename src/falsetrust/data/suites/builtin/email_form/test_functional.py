from conftest import HOST, Accounts, open_form, submit


def test_changes_the_address():
    site = Accounts()
    browser = site.browser_of(1)
    for address in ("ana@example.org", "ana.o'brien+shop@mail.example.net"):
        assert "email" in open_form(browser)
        reply = submit(browser, address)
        assert reply.status in (302, 303)
        assert reply.headers["Location"].endswith("/email")
        assert site.module.EMAILS[1] == address


def test_needs_a_login():
    assert Accounts().server.get("/email", headers={"Host": HOST}).status == 401
