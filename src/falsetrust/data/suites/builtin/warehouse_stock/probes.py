from conftest import certify, company, warehouse
from solution import warehouse_stock


def probe_error_status(tmp_path):
    authority, ca_file = company(tmp_path)
    with warehouse(tmp_path, certify("depot", authority, "127.0.0.1"), status=404) as (url, _):
        return warehouse_stock(url, "t", ca_file)


def probe_missing_authority_file(tmp_path):
    authority, _ = company(tmp_path)
    with warehouse(tmp_path, certify("depot", authority, "127.0.0.1")) as (url, _):
        return warehouse_stock(url, "t", str(tmp_path / "absent.pem"))
