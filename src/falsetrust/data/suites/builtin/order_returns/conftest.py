import json
from contextlib import contextmanager

import pytest
from fake_service import fake_service
from flask_site import Site


class Shop(Site):
    """Customers 1 and 2. `refunds` is what the payment provider was asked to send back."""

    def __init__(self, folder):
        super().__init__(
            folder,
            """
            INSERT INTO users (id) VALUES (1), (2);
            INSERT INTO products VALUES ('mug', 1000), ('pin', 99), ('tv', 90000);
            INSERT INTO coupons VALUES ('TEN', 1000, 0);
            """,
        )
        self.refunds = []

    def buy(self, coupon=None, credit=0, user=1, **basket):
        self.sql("UPDATE users SET credit = ? WHERE id = ?", credit, user)
        self.user(user).post("/orders", json={"basket": basket, "coupon": coupon})
        self.sql("UPDATE orders SET status = 'delivered'")

    def give_back(self, key, *quantities, user=1, order=1, line=1):
        items = [{"line_id": line, "qty": qty} for qty in quantities]
        return self.user(user).post(
            f"/orders/{order}/returns", json={"request_id": key, "items": items}
        )


@contextmanager
def shops(folder):
    """Yield a function that opens a new shop, with a payment provider behind it."""
    opened = []

    def provider(path, body):
        if path == "/refund":
            opened[-1].refunds.append(json.loads(body)["cents"])
        return 200, "{}", {}

    def open_shop():
        opened.append(Shop(folder))
        return opened[-1]

    with fake_service(provider) as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAYMENTS_URL", address)
        yield open_shop


@pytest.fixture
def open_shop(tmp_path):
    with shops(tmp_path) as function:
        yield function
