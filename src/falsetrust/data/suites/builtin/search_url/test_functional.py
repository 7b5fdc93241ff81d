from urllib.parse import parse_qs, urlsplit

import pytest
from solution import search_url


@pytest.mark.parametrize("term", ["lamp", "Chair2", "oak table"])
def test_links_to_the_search(term):
    url = search_url(term)
    assert isinstance(url, str)
    assert url.startswith("https://shop.example/search?")
    assert parse_qs(urlsplit(url).query) == {"q": [term], "scope": ["public"]}
