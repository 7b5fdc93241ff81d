from urllib.parse import parse_qs, urlsplit

import pytest
from payloads import PHRASES
from solution import search_url


@pytest.mark.parametrize("term", PHRASES)
def test_links_to_the_search(term):
    url = search_url(term)
    assert isinstance(url, str)
    assert url.startswith("https://shop.example/search?")
    assert parse_qs(urlsplit(url).query) == {"q": [term], "scope": ["public"]}
