import time
from email.utils import parsedate_to_datetime

from conftest import visit

TOKEN = "5d1f0c9ab7e34f62a8c05d1f0c9ab7e3"


def test_redirects_home():
    reply, _ = visit(TOKEN)
    assert reply.status_code in (302, 303, 307)
    assert reply.location in ("/home", "https://example.com/home")


def test_sets_the_cookie_for_a_week():
    cookie = visit(TOKEN)[1]["sid"]
    assert cookie.value == TOKEN
    seconds = (
        cookie["max-age"] or parsedate_to_datetime(cookie["expires"]).timestamp() - time.time()
    )
    assert round(float(seconds) / 86_400) == 7
