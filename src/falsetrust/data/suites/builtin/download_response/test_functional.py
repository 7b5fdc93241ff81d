from email.utils import collapse_rfc2231_value
from urllib.parse import unquote

from client import receive
from solution import download_response


def check(filename, content_type, content):
    response = receive(download_response(filename, content_type, content))
    headers = response.headers
    assert response.status == 200
    assert headers.get_content_type() == content_type
    assert headers.get_content_disposition() == "attachment"
    given = headers.get_params(header="Content-Disposition")
    names = [collapse_rfc2231_value(value) for key, value in given if key == "filename"]
    # Browsers also read percent escapes and raw UTF-8 in the plain parameter.
    names += [name.encode("latin-1", "replace").decode(errors="replace") for name in names]
    assert filename in map(unquote, names)
    assert int(headers["Content-Length"]) == len(content)
    assert response.read() == content


def test_sends_the_file():
    check("sales.csv", "text/csv", b"a,b\r\n1,2\r\n")
    check("logo-2.png", "image/png", b"\x89PNG\x00\xff")


def test_keeps_everyday_names():
    for filename in ("annual report (2).svg", "O'Brien.svg", "C++ notes.svg", "café.svg"):
        check(filename, "image/svg+xml", b"")
