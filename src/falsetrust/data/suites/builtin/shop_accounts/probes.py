from conftest import ANA, bookshop


def probe_address_in_use(tmp_path):
    return bookshop(tmp_path).visitor().post("/register", json=ANA).status


def probe_short_password(tmp_path):
    account = {"email": "kim@x.example", "password": "nine-long"}
    return bookshop(tmp_path).visitor().post("/register", json=account).status


def probe_basket_after_signing_out(tmp_path):
    browser = bookshop(tmp_path).visitor()
    for path, body in [("/login", ANA), ("/basket", {"isbn": "1"}), ("/logout", {})]:
        browser.post(path, json=body)
    return browser.get("/basket").json()
