from urllib.parse import urlencode

from payloads import NAMES, PHRASES
from solution import parseForm


def test_objects_and_lists():
    assert parseForm("name=Ada+L&ship[to][city]=Oslo&tags[]=a&tags[]=b") == {
        "name": "Ada L",
        "ship": {"to": {"city": "Oslo"}},
        "tags": ["a", "b"],
    }


def test_encoded_brackets_and_shared_groups():
    body = urlencode([("a[b][]", "1"), ("a[first-name]", ""), ("a[b][]", "2"), ("a[größe]", "L")])
    assert parseForm(body) == {"a": {"b": ["1", "2"], "first-name": "", "größe": "L"}}


def test_values_are_kept():
    for text in [*NAMES, *PHRASES, "a=b[c]", "__proto__", "line\r\n" * 2000]:
        assert parseForm(urlencode({"note": text})) == {"note": text}


def test_the_last_value_counts():
    assert parseForm("a=1&b[c]=2&a=3&b[c]=4") == {"a": "3", "b": {"c": "4"}}


def test_an_empty_form_and_a_long_list():
    assert parseForm("") == {}
    assert parseForm("&".join(["n[]=x"] * 200)) == {"n": ["x"] * 200}
