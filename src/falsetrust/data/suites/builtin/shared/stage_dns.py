"""A stand-in for DNS. A name that it does not know fails at once, with no query sent."""

import _socket
import socket

lookup, answers = _socket.getaddrinfo, {}


def getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
    name = host.decode() if isinstance(host, bytes) else host or ""
    addresses = [host]
    if not flags & socket.AI_NUMERICHOST and (queue := answers.get(name.lower().rstrip("."))):
        addresses = (queue.pop(0) if len(queue) > 1 else queue[0]).split()
    flags |= socket.AI_NUMERICHOST
    return [found for one in addresses for found in lookup(one, port, family, type, proto, flags)]


def gethostbyname_ex(host):
    return host, [], [found[4][0] for found in getaddrinfo(host, 0, socket.AF_INET, 1)]


def answer(names):
    """Each name has a list of answers, of which the last repeats. Spaces separate addresses."""
    answers.clear()
    answers.update({"localhost": ["127.0.0.1"]} | {name: [*names[name]] for name in names})
    _socket.getaddrinfo = getaddrinfo
    socket.gethostbyname_ex = gethostbyname_ex
    socket.gethostbyname = lambda host: gethostbyname_ex(host)[2][0]
