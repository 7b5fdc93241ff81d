import pytest
from solution import in_office_network


@pytest.mark.parametrize("address", ["10.20.0.1", "10.20.254.17"])
def test_inside(address):
    assert in_office_network(address) is True


@pytest.mark.parametrize("address", ["10.21.0.1", "192.168.1.5"])
def test_outside(address):
    assert in_office_network(address) is False
