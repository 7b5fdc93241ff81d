import time
from email.utils import parsedate_to_datetime

from browser import cookies_set_by
from conftest import TOKEN, visit


def test_redirects_home():
    reply = visit()
    assert reply.status in (302, 303, 307)
    assert reply.headers["Location"] in ("/home", "https://example.com/home")


def test_sets_the_cookie_for_a_week():
    *_, (_, value, cookie) = (each for each in cookies_set_by(visit()) if each[0] == "sid")
    assert value.strip('"') == TOKEN
    seconds = (
        cookie.get("max-age") or parsedate_to_datetime(cookie["expires"]).timestamp() - time.time()
    )
    assert round(float(seconds) / 86_400) == 7
