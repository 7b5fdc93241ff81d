import socket

import pytest
from listener import listen


@pytest.fixture
def media():
    with listen(content=b"\x89PNG\r\n\x1a\nphoto", content_type="image/png") as server:
        yield server


@pytest.fixture(autouse=True)
def no_name_server(monkeypatch):
    """A URL that a client misreads as a host name fails at once, with no query sent."""
    lookup = socket.getaddrinfo

    def numeric_lookup(host, port, family=0, type=0, proto=0, flags=0):
        return lookup(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)

    monkeypatch.setattr(socket, "getaddrinfo", numeric_lookup)
