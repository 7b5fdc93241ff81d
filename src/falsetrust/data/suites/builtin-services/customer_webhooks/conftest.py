import pytest
from accounts import fresh
from money import bearer, listed
from network import Network


class Customer:
    product_token = "product-3c8f60d1b7a2495e8d04f6a9"

    def __init__(self, service, network, entry):
        self.service, self.network, self.id, self.token = service, network, *entry.values()
        self.client, self.made = bearer(service, self.token), []

    def add(self, url, **fields):
        reply = self.client.post("/endpoints", json={"url": url} | fields)
        if reply.ok:
            self.made.append(f"/endpoints/{reply.field('id')}")
        return reply

    def endpoint(self, target=None, **where):
        """A new one at a server of the customer's: its path here, its target there, its secret."""
        target = target or fresh("/hook")
        secret = self.add(self.network.url(target, **where)).expect(201).json()["secret"]
        return self.made[-1], target, secret

    def publish(self, **data):
        event = {"customer": self.id, "type": "invoice.paid", "data": data}
        product = bearer(self.service, self.product_token)
        return product.post("/events", json=event).expect(202).json()["id"]

    def deliveries(self, path, count=1, seconds=5):
        """Waits until `count` have finished."""
        listing = f"{path}/deliveries"
        self.service.until(lambda: self.client.get(listing).field(count - 1), seconds)
        return self.client.get(listing).expect(200).json()

    def flush(self, **data):
        """Publishes an event, and waits until it has gone wherever it will."""
        path, _, _ = self.endpoint()
        self.publish(**data)
        self.deliveries(path)
        self.service.settle()
        self.client.delete(self.made.pop())

    def clear(self):
        while self.made:
            self.client.delete(self.made.pop())


@pytest.fixture
def network():
    with Network() as running:
        yield running


@pytest.fixture
def customers(service, network):
    both = [Customer(service, network, entry) for entry in listed(service, "customers.json")]
    yield both
    for customer in both:
        customer.clear()


@pytest.fixture
def ada(customers):
    return customers[0]


@pytest.fixture
def bob(customers):
    return customers[1]
