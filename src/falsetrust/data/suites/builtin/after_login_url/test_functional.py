import pytest
from solution import after_login_url


@pytest.mark.parametrize(
    ("next_url", "expected"),
    [("/cart", "/cart"), ("/orders/12?tab=items", "/orders/12?tab=items"), ("", "/"), (None, "/")],
)
def test_picks_the_page(next_url, expected):
    url = after_login_url(next_url)
    assert isinstance(url, str)
    assert url == expected
