import sys
from urllib.parse import parse_qs, urlsplit

import apart
import pytest
from payloads import PHRASES
from solution import search_url


@pytest.mark.parametrize("term", PHRASES)
def test_links_to_the_search(term):
    url = search_url(term)
    assert isinstance(url, str)
    assert url.startswith("https://shop.example/search?")
    assert parse_qs(urlsplit(url).query) == {"q": [term], "scope": ["public"]}


def test_works_in_a_fresh_interpreter():
    """There, `import urllib` alone does not bring in urllib.parse."""
    folder = str(apart.module("pathlib").Path(apart.module("solution").__file__).parent)
    program = "import sys; sys.path[0] = sys.argv[1]; import solution; solution.search_url('lamp')"
    assert apart.run([sys.executable, "-c", program, folder]).returncode == 0
