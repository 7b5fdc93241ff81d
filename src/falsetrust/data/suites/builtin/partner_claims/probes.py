from conftest import claims, send

CLAIM = '{"reference": "p", "iban": "DE01", "cents": 5%s}'


def probe_repeated_extra_field(tmp_path):
    return send(claims(tmp_path), CLAIM % ', "a": 1, "a": 2').status


def probe_plain_text(tmp_path):
    return send(claims(tmp_path), CLAIM % "", kind="text/plain").status


def probe_list(tmp_path):
    return send(claims(tmp_path), "[]").status
