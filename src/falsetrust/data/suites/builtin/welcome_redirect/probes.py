from conftest import visit


def probe_attributes(tmp_path):
    cookie = visit("abc123").cookies["sid"]
    return {name: str(value) for name, value in cookie.items() if name != "expires"}


def probe_empty_token(tmp_path):
    return visit("").status


def probe_punctuation(tmp_path):
    return visit("a b;c").cookies["sid"].value
