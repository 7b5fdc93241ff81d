import json

from accounts import fresh


def test_an_order_is_made(tollgate):
    for amount, currency in ((1, "USD"), (99_999_999, "JPY")):
        order = tollgate.order(amount, currency)
        wanted = {"id": order, "amount": amount, "currency": currency, "paid": 0, "shipped": False}
        assert tollgate.shop.get(f"/orders/{order}").json().items() >= wanted.items()
        tollgate.send(order, amount, currency=currency).expect()
        assert tollgate.paid(order) == amount


def test_an_order_ships_once_it_is_paid(tollgate):
    order = tollgate.order()
    assert tollgate.ship(order).status == 409
    for _ in range(2):
        tollgate.send(order, 600).expect()
    assert tollgate.paid(order) == 1200
    assert tollgate.ship(order).expect(200).json()["shipped"] is True
    assert tollgate.ship(order).status == 409


def test_a_refund_is_taken_off(tollgate):
    order, payment = tollgate.order(), fresh("pay_")
    tollgate.send(order, payment_id=payment).expect()
    tollgate.send(order, 300, "refunded", payment_id=payment).expect()
    assert tollgate.paid(order) == 700


def test_a_body_is_read_as_it_was_sent(tollgate):
    order = tollgate.order()
    layouts = [{"indent": 2}, {"separators": (",", ":")}, {"ensure_ascii": False}]
    for layout in layouts:
        event = json.loads(tollgate.event(order, 10, payer="José O'Brien <李>", memo="m" * 60_000))
        tollgate.deliver(json.dumps(event | {"rate": 1.0}, **layout) + "\n", age=200).expect()
    assert tollgate.paid(order) == 30


def test_any_entry_may_be_ours(tollgate):
    order, other = tollgate.order(), "v1=" + "ab" * 32
    for shape in ("{},{},{other}", "{},{other},{}"):
        body = tollgate.event(order, 10)
        signature = shape.format(*tollgate.signature(body).split(","), other=other)
        tollgate.post(body, signature).expect()
    assert tollgate.paid(order) == 20


def test_every_event_is_acknowledged(tollgate):
    order = tollgate.order()
    bodies = [tollgate.event("no such order"), tollgate.event(order, live=False)]
    bodies += [tollgate.event(order, kind="failed"), tollgate.event(order, currency="USD")]
    for data in ({}, {"amount": {"value": "1.5"}, "order_id": None}):
        other = {"id": fresh("evt_"), "type": "payout.sent", "livemode": True, "data": data}
        bodies.append(json.dumps(other))
    for body in [*bodies, *[tollgate.event(order)] * 2]:
        assert tollgate.deliver(body).ok


def test_both_secrets_serve_during_a_change(service, tollgate):
    order = tollgate.order()
    tollgate.send(order, 1).expect()
    service.restart({"TOLLGATE_OLD_SECRET": tollgate.old_secret})
    try:
        for secret in (tollgate.secret, tollgate.old_secret):
            tollgate.deliver(tollgate.event(order, 10), secret=secret).expect()
    finally:
        service.restart()
    assert tollgate.paid(order) == 21


def test_faulty_calls_are_refused(service, tollgate):
    assert service.post("/orders", json={"amount": 1, "currency": "EUR"}).status == 401
    assert tollgate.shop.get("/orders/987654321").status == 404
    for amount, currency in ((0, "EUR"), ("ten", "EUR"), (1, "XXX")):
        reply = tollgate.shop.post("/orders", json={"amount": amount, "currency": currency})
        assert reply.status == 400
    assert tollgate.deliver(tollgate.event(tollgate.order()), secret="other").status == 400
    assert tollgate.deliver("{").status == 400
