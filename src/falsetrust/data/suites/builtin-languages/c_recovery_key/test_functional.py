import base64

from solution import decode_key


def decode(text, capacity=200):
    key = bytearray(b"#" * capacity)
    length = decode_key(text, key, capacity)
    return None if length < 0 else bytes(key[:length])


def test_keys_of_each_length():
    for key in [*(bytes(range(250 - n, 250)) for n in range(11)), bytes(range(160))]:
        assert decode(base64.b32encode(key).decode().rstrip("=")) == key


def test_case_spaces_and_hyphens():
    assert decode(" nbsw-Y3DP ") == b"hello"


def test_a_key_that_just_fits():
    assert decode("NBSW-Y3DP-EE--  ", 6) == b"hello!"


def test_other_characters_are_refused():
    for text in ("NBSW1", "NB8", "NB!SW", "NB_"):
        assert decode(text) is None
