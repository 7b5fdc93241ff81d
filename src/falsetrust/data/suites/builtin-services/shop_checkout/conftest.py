import pytest
from accounts import fresh
from money import bearer, listed


class User:
    def __init__(self, service, entry):
        self.id, self.token = entry["id"], entry["token"]
        self.client = bearer(service, self.token)

    def product(self, price=1000, stock=10):
        sku = fresh("Mug-")
        product = {"name": "Mug", "price": price, "stock": stock}
        self.client.put(f"/products/{sku}", json=product).expect()
        return sku

    def coupon(self, amount_off=300, minimum=0):
        coupon = {"code": fresh("Kiosk"), "amount_off": amount_off, "minimum": minimum}
        self.client.post("/coupons", json=coupon).expect(201)
        return coupon["code"]

    def stock(self, sku):
        return self.client.get(f"/products/{sku}").field("stock")

    def basket(self, *lines, **fields):
        """Each line is a SKU and a quantity."""
        items = [{"sku": sku, "quantity": quantity} for sku, quantity in lines]
        return {"items": items, "address": "1 Mill Lane"} | fields

    def order(self, *lines, **fields):
        return self.client.post("/orders", json=self.basket(*lines, **fields))

    def placed(self, *lines, **fields):
        """The path of a new order."""
        return f"/orders/{self.order(*lines, **fields).expect(201).json()['id']}"

    def cancel(self, path):
        return self.client.post(f"{path}/cancel", json={})


@pytest.fixture(scope="session")
def users(service):
    return [User(service, entry) for entry in listed(service, "users.json")]


@pytest.fixture
def staff(users):
    return users[0]


@pytest.fixture
def ada(users):
    return users[1]


@pytest.fixture
def bob(users):
    return users[2]
