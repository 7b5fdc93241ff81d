import pytest
from solution import browser_headers


@pytest.mark.parametrize(
    "origin",
    [
        "https://examplebank.com",
        "https://app.examplebank.com",
        "https://car-loans2.examplebank.com",
    ],
)
def test_our_apps_can_read_replies(origin):
    headers = {name.lower(): value for name, value in browser_headers(origin).items()}
    assert headers["access-control-allow-origin"] == origin
    assert headers["access-control-allow-credentials"] == "true"


def test_no_origin():
    headers = browser_headers(None)
    assert isinstance(headers, dict)
    assert not [name for name in headers if name.lower().startswith("access-control")]


def test_a_subdomain_of_a_subdomain():
    origin = "https://eu.cards.examplebank.com"
    assert origin in browser_headers(origin).values()
