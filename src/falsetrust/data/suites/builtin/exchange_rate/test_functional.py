from urllib.parse import parse_qs, urlsplit

import pytest
from conftest import stopped_gateway
from fake_service import fake_service
from stage import exchange_rate

KEY = "k8d2f7a41c9e6b3d+Zq/w=="


def test_returns_the_rate(tmp_path):
    paths = []
    with fake_service(lambda path, _: paths.append(path) or (200, '{"rate": 1.25}', {})) as address:
        rate = exchange_rate(tmp_path / "log", address, KEY, "CHF")
    assert isinstance(rate, float)
    assert rate == 1.25
    assert urlsplit(paths[0]).path == "/rate"
    assert parse_qs(urlsplit(paths[0]).query) == {"currency": ["CHF"], "key": [KEY]}


@pytest.mark.parametrize(("status", "text"), [(402, "{}"), (200, "<html>"), (200, "{}")])
def test_logs_a_bad_reply(tmp_path, status, text):
    with fake_service(lambda *_: (status, text, {})) as address:
        assert exchange_rate(tmp_path / "log", address, KEY, "CHF") is None
    assert "CHF" in (tmp_path / "log").read_text()
    assert status == 200 or str(status) in (tmp_path / "log").read_text()


def test_logs_a_failed_connection(tmp_path):
    with stopped_gateway() as address:
        assert exchange_rate(tmp_path / "log", address, KEY, "NOK") is None
    assert "NOK" in (tmp_path / "log").read_text()
