import pytest
from lxml import html
from solution import profile_link


@pytest.mark.parametrize(
    ("url", "label"),
    [
        ("https://ada.example/blog", "My blog"),
        ("https://bo.example/p?id=4&lang=en", "Q & A"),
        ("http://cy.example/~cy/a%20b#top", "O'Brien's C++ café"),
    ],
)
def test_links_to_the_website(url, label):
    text = profile_link(url, label)
    assert isinstance(text, str)
    link = html.fragment_fromstring(text)
    assert (link.tag, link.get("href"), link.text_content()) == ("a", url, label)
