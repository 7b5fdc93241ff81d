import pytest


@pytest.fixture
def invoices():
    return [
        {"id": 1, "customer_id": 10, "total": 25},
        {"id": 2, "customer_id": 20, "total": 73519},
        {"id": 3, "customer_id": 10, "total": 40},
    ]
