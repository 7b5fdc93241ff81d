from lxml import html


def test_cards_are_redeemed_to_the_cent(cafe, ada):
    wallet = cafe.wallet(ada, name="é" * 60)
    wanted = {"id": wallet.id, "name": "é" * 60, "balance": "0.00"}
    assert ada.get(wallet.path).json().items() >= wanted.items()
    for amount, balance in [
        ("0.29", "0.29"),
        ("5.5", "5.79"),
        ("500", "505.79"),
        ("0.05", "505.84"),
    ]:
        code = cafe.card(amount)
        assert len(code) <= 40
        assert wallet.redeem(code).expect(200).json()["balance"] == balance
    assert wallet.redeem(code).status == 409


def test_payments_are_made_together(cafe, ada, bob):
    source, own, theirs = cafe.wallet(ada, "500"), cafe.wallet(ada), cafe.wallet(bob)
    source.redeem(cafe.card("200")).expect(200)
    reply = source.pay((theirs.id, "19.99"), (own.id, "1.1"), note="李" * 200)
    assert reply.expect(200).json()["balance"] == "678.91"
    source.pay(*[(theirs.id, "0.07")] * 20, note="").expect(200)
    assert source.pay((own.id, "677.51")).expect(200).json()["balance"] == "0.00"
    assert (str(own.balance()), str(theirs.balance())) == ("678.61", "21.39")


def test_a_transfer_that_cannot_be_made_is_refused(cafe, ada):
    source, other = cafe.wallet(ada, "10"), cafe.wallet(ada)
    assert source.pay((other.id, "10.01")).status == 409
    unknown = other.id[:-3] + ("987" if other.id[-3:] != "987" else "986")
    assert source.pay((unknown, "1")).status == 409
    assert source.balance() == 10


def test_a_statement_lists_payments(cafe, ada, bob):
    names, note = ["Tom & Jo's", "Café 李"], "Jo's half & tip: 2 < 3, 50%"
    one, other = cafe.wallet(ada, "10", names[0]), cafe.wallet(bob, name=names[1])
    one.pay((other.id, "2.5"), note=note).expect(200)
    other.pay((one.id, "1"), note="Change").expect(200)
    for wallet, (own, theirs) in ((one, names), (other, names[::-1])):
        reply = wallet.statement().expect(200)
        assert "text/html" in reply.headers["Content-Type"]
        page = html.document_fromstring(reply.body, html.HTMLParser(encoding="utf-8"))
        assert any(own in heading.text_content() for heading in page.xpath("//h1|//h2|//h3"))
        rows = {row.get("title"): row.text_content() for row in page.iter("tr")}
        assert all(text in rows[note] for text in (theirs, "2.50", note))
        assert "1.00" in rows["Change"]


def test_money_survives_a_restart(service, cafe, ada):
    wallet, code = cafe.wallet(ada, "3"), cafe.card("4")
    service.restart()
    assert wallet.redeem(code).expect(200).json()["balance"] == "7.00"


def test_faulty_calls_are_refused(service, cafe, ada):
    assert service.post("/wallets", json={"name": "Tea"}).status == 401
    assert ada.get("/wallets/987654321").status == 404
    assert ada.post("/wallets", json={"name": ""}).status == 400
    assert cafe.till.post("/gift-cards", json={"amount": "ten"}).status == 400
    assert cafe.wallet(ada).pay().status == 400
