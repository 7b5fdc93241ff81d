import pytest
from money import bearer, listed


class Merchant:
    def __init__(self, service, entry):
        self.id, self.token = entry["id"], entry["token"]
        self.client = bearer(service, self.token)

    def sale(self, **fields):
        card = {"number": "4012888888881881", "cvc": "947"}
        return {"amount": 1000, "currency": "EUR", "description": "Lamp", "card": card} | fields

    def post(self, path, key=None, /, **body):
        return self.client.post(path, json=body, headers={"Idempotency-Key": key})

    def authorized(self, **fields):
        """The path of a new payment."""
        return f"/payments/{self.post('/payments', **self.sale(**fields)).expect(201).json()['id']}"

    def captured(self, amount=1000, **fields):
        path = self.authorized(**fields)
        self.post(f"{path}/capture", amount=amount).expect(200)
        return path

    def state(self, path):
        payment = self.client.get(path).expect(200).json()
        return payment["status"], payment["captured"], payment["refunded"]


@pytest.fixture(scope="session")
def merchants(service):
    return [Merchant(service, entry) for entry in listed(service, "merchants.json")]


@pytest.fixture
def shop(merchants):
    return merchants[0]


@pytest.fixture
def rival(merchants):
    """Its id is the start of every other."""
    return merchants[1]
