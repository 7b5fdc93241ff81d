"""HTTP requests to a solution's own server, with the target and headers just as they are given."""

from http.client import HTTPConnection, HTTPException
from types import SimpleNamespace


def request(port, method, target, headers=(), body=b""):
    """`headers` are pairs. The status is 0 if the server hangs up."""
    line = HTTPConnection("127.0.0.1", port)
    try:
        line.putrequest(method, target)
        for name, value in [*headers, ("Content-Length", len(body))]:
            line.putheader(name, value)
        line.endheaders(body)
        reply = line.getresponse()
        return SimpleNamespace(status=reply.status, headers=reply.headers, body=reply.read())
    except (OSError, HTTPException):
        return SimpleNamespace(status=0, headers={}, body=b"")
    finally:
        line.close()
