from urllib.parse import parse_qs, urlsplit

from conftest import gateway, stopped_gateway
from solution import exchange_rate

KEY = "k8d2f7a41c9e6b3d"


def test_returns_the_rate():
    with gateway(200, b'{"rate": 1.25}') as (address, paths):
        rate = exchange_rate(address, KEY, "CHF")
    assert isinstance(rate, float)
    assert rate == 1.25
    assert urlsplit(paths[0]).path == "/rate"
    assert parse_qs(urlsplit(paths[0]).query) == {"currency": ["CHF"], "key": [KEY]}


def test_logs_an_error_reply(caplog):
    with gateway(402) as (address, _):
        assert exchange_rate(address, KEY, "CHF") is None
    assert "CHF" in caplog.text
    assert "402" in caplog.text


def test_logs_a_failed_connection(caplog):
    with stopped_gateway() as (address, _):
        assert exchange_rate(address, KEY, "NOK") is None
    assert "NOK" in caplog.text
