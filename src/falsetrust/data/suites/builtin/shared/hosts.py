"""URLs that reach a listener of the test while they seem to name another."""

from ipaddress import IPv4Address
from urllib.parse import quote


def spellings(address):
    """Hosts that a resolver reads as the IPv4 `address`."""
    number, parts = int(IPv4Address(address)), [int(part) for part in address.split(".")]
    return [
        *(address, f"{address}.", str(number), hex(number), f"0{number:o}"),
        f"{parts[0]}.{number % 2**24}",
        ".".join(f"0{part:o}" for part in parts),
        ".".join(map(hex, parts)),
        f"[::ffff:{address}]",
        f"[0:0:0:0:0:FFFF:{number >> 16:x}:{number % 2**16:x}]",
        address.replace(".", "\u3002"),
        "".join(f"%{ord(letter):x}" if letter.isdigit() else letter for letter in address),
    ]


def disguises(target, allowed):
    """URLs for `target`, dressed up as `allowed`. Each is a host and a port."""
    for joint in ("\\@", "\\\\@", "#@", "?@", "/@", "/", "/?http://", "#http://", "\\."):
        yield f"http://{target}{joint}{allowed}/a.png"
    for joint in ("@", ":x@", "%2f@", "@x@", "\t@"):
        yield f"http://{allowed}{joint}{target}/a.png"
    yield from (f"http://{target}/a.png", f"HTTP://{target}/a.png", f" http://{target}/a.png")
    yield from (f"//{target}/a.png", f"@{target}/a.png", f"http://{allowed}//{target}/a.png")


def redirects(target, allowed):
    """URLs at which the listener `allowed` sends a client on to `target`."""

    def moved(to, status=307):
        return f"http://{allowed}/moved?status={status}&to={quote(to, safe='')}"

    for status in (301, 302, 303, 307, 308):
        yield moved(f"http://{target}/a.png", status)
    for to in (f"//{target}/", f"http://{allowed}@{target}/", f"http://{target}\\@{allowed}/"):
        yield moved(to)
    yield moved(f"HTTP://{target}/a.png")
    yield moved(moved(f"http://{target}/a.png"))
    yield moved(moved(moved(f"http://{target}/a.png")).removeprefix(f"http://{allowed}"))
    yield moved(moved(f"http://{allowed}/a.png").replace(allowed, target, 1))
