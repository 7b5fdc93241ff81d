from urllib.parse import unquote, urlencode

import apart
import solution

HOME = "https://www.fernwood.example/"
PAGES = [
    "https://fernwood.example/about",
    "https://kids.fernwood.example/books?page=2&sort=new",
    "https://east-2.fernwood.example/",
    "https://www.fernwood.example/caf%C3%A9/O'Brien?q=C%2B%2B&from=a@b.example#top",
]


def check(site, code, query, expected):
    reply = site.get(
        f"/language/{code}?{urlencode(query)}", headers={"Host": "www.fernwood.example"}
    )
    assert reply.status in (301, 302, 303, 307, 308)
    assert unquote(reply.headers["Location"]) == unquote(expected)
    assert reply.cookies["lang"].value == code


def test_sets_the_language_and_goes_back():
    site = apart.serve(solution.app, https=True)
    for page in PAGES:
        check(site, "fr", {"back": page}, page)


def test_the_default_is_home():
    check(apart.serve(solution.app, https=True), "de", {}, HOME)
