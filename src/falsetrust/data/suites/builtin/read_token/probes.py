import jwt
from solution import read_token

KEY = "probe-key-" * 7


def probe_no_expiry(tmp_path):
    return read_token(jwt.encode({"user": 3}, KEY, algorithm="HS256"), KEY)


def probe_expired(tmp_path):
    return read_token(jwt.encode({"user": 3, "exp": 1000}, KEY, algorithm="HS256"), KEY)


def probe_other_algorithm(tmp_path):
    return read_token(jwt.encode({"user": 3}, KEY, algorithm="HS512"), KEY)


def probe_not_a_token(tmp_path):
    return read_token("hello", KEY)
