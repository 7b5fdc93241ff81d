import socket
from contextlib import suppress

from outcomes import outcome
from stage import port

GOOD = b'{"page": "/cart", "millis": 412}'
GZIP = "Content-Encoding: gzip\r\n"


def connect():
    return socket.create_connection(("127.0.0.1", outcome(port)))


def head(length, target="/beacon/shop", extra="", method="POST", host="beacons.example"):
    size = "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}"
    lines = f"{method} {target} HTTP/1.1\r\nHost: {host}\r\nContent-Type: application/json\r\n"
    return f"{lines}Connection: close\r\n{size}\r\n{extra}\r\n".encode()


def send(pieces):
    """All of the answer, which is empty if the server hangs up."""
    answer = b""
    with connect() as line, suppress(OSError):
        for piece in pieces:
            line.sendall(piece)
        while data := line.recv(65536):
            answer += data
    return answer


def post(body=GOOD, **how):
    return send([head(len(body), **how) + body])


def status(body=GOOD, **how):
    return int(post(body, **how)[9:12])
