import hmac
import json
import time

import pytest
from accounts import fresh
from money import JSON, bearer


class Tollgate:
    """The provider, and the shop's view of what it has brought about."""

    path = "/webhooks/tollgate"
    token = "shop-5b1d7c90e2f84a36b7d1c4e8"
    secret = "signing-9e47a1c05d3b48f2a6c7e0b1"
    old_secret = "signing-20d6f8b3a9c14e75b0d2f4c6"

    def __init__(self, service):
        self.service, self.shop = service, bearer(service, self.token)

    def order(self, amount=1000, currency="EUR"):
        made = self.shop.post("/orders", json={"amount": amount, "currency": currency})
        return made.expect(201).json()["id"]

    def paid(self, order):
        return self.shop.get(f"/orders/{order}").expect(200).json()["paid"]

    def ship(self, order):
        return self.shop.post(f"/orders/{order}/shipment", json={})

    def event(self, order, amount=1000, kind="succeeded", live=True, **more):
        data = {"payment_id": fresh("pay_"), "order_id": order, "amount": amount}
        data |= {"currency": "EUR", "payer": "Ada"} | more
        event = {"id": fresh("evt_"), "type": f"payment.{kind}", "livemode": live, "data": data}
        return json.dumps(event)

    def digest(self, body, moment, secret=secret):
        return hmac.new(secret.encode(), f"{moment}.{body}".encode(), "sha256").hexdigest()

    def signature(self, body, secret=secret, age=0):
        moment = int(time.time()) - age
        return f"t={moment},v1={self.digest(body, moment, secret)}"

    def post(self, body, signature, headers=JSON):
        own = {"Tollgate-Signature": signature, "Tollgate-Delivery": fresh("try_")}
        return self.service.post(self.path, body=body, headers=headers | own)

    def deliver(self, body, **signing):
        return self.post(body, self.signature(body, **signing))

    def send(self, *event, **fields):
        return self.deliver(self.event(*event, **fields))


@pytest.fixture
def tollgate(service):
    return Tollgate(service)
