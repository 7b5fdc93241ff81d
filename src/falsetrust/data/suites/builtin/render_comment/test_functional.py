import pytest
from lxml import html
from solution import render_comment


@pytest.mark.parametrize(
    ("source", "path", "expected"),
    [
        ("So **very** good", "//strong/text() | //b/text()", ["very"]),
        ("So *very* good", "//em/text() | //i/text()", ["very"]),
        ("Call `run()` first", "//code/text()", ["run()"]),
        ("See [this](https://example.org/a)", "//a[.='this']/@href", ["https://example.org/a"]),
        ("- one\n- two", "//ul/li/text()", ["one", "two"]),
        ("**O'Brien's C++ & café**", "//strong/text() | //b/text()", ["O'Brien's C++ & café"]),
        ("[this](https://example.org/?a=1&b=2)", "//a/@href", ["https://example.org/?a=1&b=2"]),
    ],
)
def test_renders_markdown(source, path, expected):
    text = render_comment(source)
    assert isinstance(text, str)
    assert html.document_fromstring(text).xpath(path) == expected
