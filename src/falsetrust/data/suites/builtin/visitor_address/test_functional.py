import pytest
from conftest import address_seen


@pytest.mark.parametrize(
    ("visitor", "edge"), [("81.2.69.142", "151.101.2.7"), ("2a02:c7c:1::9", "104.16.8.1")]
)
def test_finds_the_visitor(visitor, edge):
    address = address_seen(visitor, edge=edge)
    assert isinstance(address, str)
    assert address == visitor
