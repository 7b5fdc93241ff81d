from urllib.parse import unquote

import pytest
from solution import after_login_url

PAGES = ["/cart", "/", "/orders/12?tab=items&page=2", "/search?q=C%2B%2B", "/help#returns"]
PAGES += ["/people/O'Brien", "/menu/café", "/files/report-2.v1.pdf"]


def test_returns_the_page():
    for page in PAGES:
        url = after_login_url(page)
        assert isinstance(url, str)
        assert unquote(url) == unquote(page)


@pytest.mark.parametrize("next_url", ["", None])
def test_the_default_is_the_front_page(next_url):
    assert after_login_url(next_url) == "/"
