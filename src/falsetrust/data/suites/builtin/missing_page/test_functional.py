from urllib.parse import quote

import apart
import pytest
import solution
from lxml import html


@pytest.mark.parametrize("path", ["/old/catalogue", "/hours", "/O'Brien/C++ & café"])
def test_names_the_site_and_the_path(path):
    reply = apart.serve(solution.app).get(quote(path))
    assert reply.status == 404
    page = html.document_fromstring(reply.text)
    assert page.findtext(".//h1") == "Fernwood Library"
    shown = page.text_content()
    assert any(f"There is no page at {form}" in shown for form in (path, quote(path)))
