from urllib.parse import unquote

import stage
from solution import upstreamUrl

BASE = "https://store.example/v2/tenants/acme/"


def test_the_example():
    rest = "reports/May%202026.pdf?version=3"
    assert upstreamUrl(BASE, rest) == BASE + rest


def test_listings():
    for rest in ("", "?limit=5&after=a", "reports/"):
        assert stage.fetched(BASE, rest) == BASE + rest


def test_awkward_names_and_queries():
    names = ["a/b/c/d.tar.gz", "caf%C3%A9%20(1).txt", "logs/10:30@eu,1+2.txt", ".config", "v1..2"]
    for base in (BASE, "http://store.example:9000/t/7/"):
        for rest in [*names, "50%25%20off.png", "find?prefix=a/b&q=x%2Fy"]:
            assert unquote(stage.fetched(base, rest)) == unquote(base + rest)


def test_encoded_marks_stay_part_of_the_name():
    assert stage.fetched(BASE, "why%3F%231.txt?v=1").lower() == BASE + "why%3f%231.txt?v=1"
