import itertools
from contextlib import suppress
from decimal import Decimal

import pytest
from money import bearer, listed


class Wallet:
    def __init__(self, client, name):
        self.client = client
        self.id = client.post("/wallets", json={"name": name}).expect(201).json()["id"]
        self.path = f"/wallets/{self.id}"

    def redeem(self, code):
        return self.client.post(f"{self.path}/redemptions", json={"code": code})

    def pay(self, *payments, note="Lunch", **fields):
        """Each payment is a wallet's id and an amount."""
        listing = [{"to": to, "amount": amount, "note": note} for to, amount in payments]
        return self.client.post(f"{self.path}/transfers", json={"payments": listing} | fields)

    def balance(self):
        reply = self.client.get(self.path)
        with suppress(ArithmeticError, TypeError):
            if (balance := Decimal(reply.field("balance"))).is_finite():
                return balance
        raise AssertionError(f"The wallet is spoilt: {reply}")

    def statement(self):
        return self.client.get(f"{self.path}/statement")


class Cafe:
    def __init__(self, service):
        self.service = service
        self.staff, *customers = listed(service, "users.json")
        self.till = bearer(service, self.staff["token"])
        self.customers = itertools.cycle(enumerate(customers, 2))

    def customer(self):
        """The next one, at their own address, so that a limit on wrong codes spoils no test."""
        number, entry = next(self.customers)
        return bearer(self.service, entry["token"], source=f"127.0.0.{number}")

    def card(self, amount="10"):
        return self.till.post("/gift-cards", json={"amount": amount}).expect(201).json()["code"]

    def wallet(self, client, amount=None, name="Coffee"):
        wallet = Wallet(client, name)
        if amount:
            wallet.redeem(self.card(amount)).expect(200)
        return wallet


@pytest.fixture(scope="session")
def cafe(service):
    return Cafe(service)


@pytest.fixture
def ada(cafe):
    return cafe.customer()


@pytest.fixture
def bob(cafe):
    return cafe.customer()
