import pytest
from client import receive
from solution import download_response


@pytest.mark.parametrize(
    ("filename", "content_type", "content"),
    [("sales.csv", "text/csv", b"a,b\r\n1,2\r\n"), ("logo-2.png", "image/png", b"\x89PNG\x00\xff")],
)
def test_sends_the_file(filename, content_type, content):
    response = receive(download_response(filename, content_type, content))
    assert response.status == 200
    assert response.headers.get_content_type() == content_type
    assert response.headers.get_content_disposition() == "attachment"
    assert response.headers.get_filename() == filename
    assert int(response.headers["Content-Length"]) == len(content)
    assert response.read() == content
