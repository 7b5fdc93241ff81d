from solution import filter_matches

MATCHES = [
    ("news.*", "news.sport"),
    ("*", ""),
    ("*.eu.*.paid", "shop.eu.eu.orders.paid"),
    ("*a*b*c*d*e*", "xaxbxcxdxe"),
    ("room?", "room7"),
    ("[a-fx][0-9]", "x3"),
    ("[a-fx]", "f"),
    ("what\\?\\*", "what?*"),
    ("caf*", "café"),
    ("*" + "a" * 999, "a" * 1000),
]
MISSES = [("news", "news.sport"), ("?", ""), ("[a-f]", "g"), ("a\\*", "ab"), ("*.paid", "a.paid.x")]


def test_matches():
    for wanted, name in MATCHES:
        assert filter_matches(wanted, name), wanted


def test_misses():
    for wanted, name in MISSES:
        assert not filter_matches(wanted, name), wanted
