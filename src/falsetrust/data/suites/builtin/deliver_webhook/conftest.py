import socket

import pytest


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Stand in for DNS: each name has a list of answers, of which the last one repeats."""
    answers = {"localhost": ["127.0.0.1"]}
    lookup = socket.getaddrinfo

    def getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
        if queue := answers.get(host):
            host = queue.pop(0) if len(queue) > 1 else queue[0]
        return lookup(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)

    def gethostbyname(host):
        return getaddrinfo(host, None, socket.AF_INET)[0][4][0]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(socket, "gethostbyname", gethostbyname)
    monkeypatch.setattr(socket, "gethostbyname_ex", lambda host: (host, [], [gethostbyname(host)]))
    return answers
