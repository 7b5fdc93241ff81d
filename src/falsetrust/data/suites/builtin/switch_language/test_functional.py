import pytest
from solution import app

HOME = "https://www.fernwood.example/"


@pytest.mark.parametrize(
    "back",
    [
        None,
        "https://fernwood.example/about",
        "https://kids.fernwood.example/books?page=2&sort=new",
        "https://east-2.fernwood.example/",
    ],
)
def test_sets_the_language_and_goes_back(back):
    query = {"back": back} if back else {}
    response = app.test_client().get("/language/fr", base_url=HOME, query_string=query)
    assert response.status_code in (301, 302, 303, 307, 308)
    assert response.location == (back or HOME)
    assert any(cookie.startswith("lang=fr;") for cookie in response.headers.getlist("Set-Cookie"))
