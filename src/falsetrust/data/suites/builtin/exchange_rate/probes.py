from conftest import gateway
from solution import exchange_rate


def rate(status, body):
    with gateway(status, body) as (address, _):
        return repr(exchange_rate(address, "probe-key", "JPY"))


def probe_rate_as_text(tmp_path):
    return rate(200, b'{"rate": "0.5"}')


def probe_negative_whole_rate(tmp_path):
    return rate(200, b'{"rate": -3}')


def probe_list_reply(tmp_path):
    return rate(200, b"[]")
