import pytest
from conftest import site


@pytest.mark.parametrize(
    ("visitor", "edge"), [("81.2.69.142", "151.101.2.7"), ("2a02:c7c:1::9", "104.16.8.1")]
)
def test_finds_the_visitor(visitor, edge):
    assert site()(visitor, edge=edge) == visitor
