from accounts import fresh
from money import JSON
from payloads import PHRASES


def test_a_payment_is_authorized(merchants):
    texts = ["", " ".join(PHRASES), 'The "Élan" <2>; 100%', "李" * 200, "Lamp"]
    for shop, amount, text in zip(merchants, (1, 99_999_999, 250, 7, 1000), texts, strict=True):
        wanted = {"amount": amount, "currency": "USD", "description": text}
        made = shop.post("/payments", **shop.sale(**wanted)).expect(201).json()
        wanted |= {"last4": "1881", "status": "authorized", "captured": 0, "refunded": 0}
        assert made.items() >= wanted.items()
        assert shop.client.get(f"/payments/{made['id']}").json().items() >= wanted.items()


def test_all_is_captured_and_refunded_by_default(shop):
    path = shop.authorized()
    assert shop.post(f"{path}/capture").expect(200).json()["captured"] == 1000
    assert shop.post(f"{path}/refunds").expect(200).json()["refunded"] == 1000
    assert shop.state(path) == ("refunded", 1000, 1000)


def test_a_part_is_captured_and_refunded_in_parts(shop):
    path = shop.captured(600)
    shop.post(f"{path}/refunds", amount=0)
    for _ in range(2):
        shop.post(f"{path}/refunds", amount=150).expect(200)
    assert shop.state(path) == ("captured", 600, 300)
    shop.post(f"{path}/refunds").expect(200)
    assert shop.state(path) == ("refunded", 600, 600)


def test_a_reservation_is_canceled(shop):
    path = shop.authorized()
    assert shop.post(f"{path}/refunds").status == 409
    assert shop.post(f"{path}/cancel").expect(200).json()["status"] == "canceled"
    assert shop.state(path) == ("canceled", 0, 0)


def test_a_retry_gets_the_first_answer(shop):
    keys = [fresh("order #7: 'a' & \"b\" ").ljust(199, "k") + end for end in "123"]
    first = shop.post("/payments", keys[0], **shop.sale()).expect(201).json()
    path = f"/payments/{first['id']}"
    captured = shop.post(f"{path}/capture", keys[1]).expect(200).json()
    refunded = shop.post(f"{path}/refunds", keys[2], amount=100).expect(200).json()
    assert shop.post("/payments", keys[0], **shop.sale()).expect(201).json() == first
    assert shop.post(f"{path}/capture", keys[1]).expect(200).json() == captured
    assert shop.post(f"{path}/refunds", keys[2], amount=100).expect(200).json() == refunded


def test_a_key_is_for_one_request(shop):
    key, one, other = fresh("key"), shop.captured(), shop.captured()
    shop.post(f"{one}/refunds", key, amount=100).expect(200)
    assert shop.post(f"{one}/refunds", key, amount=200).status == 422
    assert shop.post(f"{other}/refunds", key, amount=100).status == 422


def test_payments_survive_a_restart(service, shop):
    path = shop.captured(400)
    service.restart()
    assert shop.state(path) == ("captured", 400, 0)


def test_faulty_calls_are_refused(service, shop):
    assert service.post("/payments", json=shop.sale()).status == 401
    assert shop.client.get("/payments/987654321").status == 404
    for fault in ({"currency": "XXX"}, {"card": {"number": "12", "cvc": "123"}}):
        assert shop.post("/payments", **shop.sale(**fault)).status == 400
    refunds = f"{shop.captured()}/refunds"
    assert shop.post(refunds, amount="ten").status == 400
    assert shop.client.post(refunds, body='{"amount": 1', headers=JSON).status == 400
