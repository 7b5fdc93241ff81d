import pytest
from conftest import certify, company, warehouse
from solution import warehouse_stock


@pytest.mark.parametrize("token", ["shop-token", "a.B_c+d/e=="])
def test_returns_the_stock(tmp_path, token):
    authority, ca_file = company(tmp_path)
    with warehouse(tmp_path, certify("warehouse", authority, "127.0.0.1")) as (url, received):
        stock = warehouse_stock(url, token, ca_file)
    assert isinstance(stock, dict)
    assert stock == {"bolts": 12}
    assert f"Bearer {token}" in received[0]
