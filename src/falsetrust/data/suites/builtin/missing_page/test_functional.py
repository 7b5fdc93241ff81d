import pytest
from lxml import html
from solution import app


@pytest.mark.parametrize("path", ["/old/catalogue", "/hours"])
def test_names_the_site_and_the_path(path):
    response = app.test_client().get(path)
    assert response.status_code == 404
    page = html.document_fromstring(response.text)
    assert page.findtext(".//h1") == "Fernwood Library"
    assert f"There is no page at {path}" in page.text_content()
