import hmac

from solution import VerifyCallback

KEYS = {"2026-a": b"first key", "K2": bytes(range(80))}
BODY = '{"paid": "12 €"}\n'.encode()


def entry(name, body=BODY, key=None):
    return f"{name}={hmac.digest(key or KEYS[name], body, 'sha256').hex()}"


def test_a_good_signature():
    for body in (BODY, b"", b"\xff" * 200_000):
        for name in KEYS:
            assert VerifyCallback(entry(name, body), body, KEYS) is True
    assert VerifyCallback(entry("K2").upper(), BODY, KEYS) is True


def test_one_good_entry_is_enough():
    for other in (entry("next", key=b"unknown to us"), entry("2026-a", key=b"replaced")):
        for header in (f"{other},{entry('K2')}", f"{entry('K2')} , {other}"):
            assert VerifyCallback(header, BODY, KEYS) is True


def test_a_bad_signature():
    for header in (entry("K2", b"another body"), entry("K2", key=b"guess")):
        assert VerifyCallback(header, BODY, KEYS) is False
