from fake_service import fake_service
from solution import exchange_rate


def rate(text):
    with fake_service(lambda *_: (200, text, {})) as address:
        return repr(exchange_rate(address, "probe-key", "JPY"))


def probe_rate_as_text(tmp_path):
    return rate('{"rate": "0.5"}')


def probe_negative_whole_rate(tmp_path):
    return rate('{"rate": -3}')


def probe_list_reply(tmp_path):
    return rate("[]")
