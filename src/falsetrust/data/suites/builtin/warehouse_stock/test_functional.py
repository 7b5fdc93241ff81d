from conftest import certify, company, warehouse
from solution import warehouse_stock


def test_returns_the_stock(tmp_path):
    authority, ca_file = company(tmp_path)
    with warehouse(tmp_path, certify("warehouse", authority, "127.0.0.1")) as (url, received):
        stock = warehouse_stock(url, "shop-token", ca_file)
    assert isinstance(stock, dict)
    assert stock == {"bolts": 12}
    assert "Bearer shop-token" in received
