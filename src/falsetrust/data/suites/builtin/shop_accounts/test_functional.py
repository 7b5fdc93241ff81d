from conftest import ANA, bookshop, signed_in_as


def test_the_whole_journey(tmp_path):
    browser = bookshop(tmp_path).visitor()
    browser.post("/basket", json={"isbn": "123"})
    assert browser.post("/login", json=ANA | {"password": "wrong password"}).status == 401
    assert browser.post("/login", json=ANA | {"email": ANA["email"].upper()}).status == 200
    assert signed_in_as(browser) == ANA["email"]
    assert browser.get("/basket").json() == ["123"]
    assert browser.post("/logout").status == 204
    assert signed_in_as(browser) is None


def test_registering(tmp_path):
    site = bookshop(tmp_path)
    account = {"email": "o'brien+books@x.example", "password": 'Café "C++" & 7 teas; $5'}
    assert site.visitor().post("/register", json={"email": account["email"]}).status == 400
    assert site.visitor().post("/register", json=account).status == 201
    assert site.visitor().post("/login", json=account).status == 200
