"""What a browser makes of a reply that holds a file."""

import re
from urllib.parse import unquote

_PARAMETER = re.compile(r';\s*([^\s=;"]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^;]*))')
_ACTIVE = re.compile(r"text/html|(text|application)/xml|.*\+xml|text/xsl")
_SNIFFED = ("", "unknown/unknown", "application/unknown", "*/*")


def _parameters(reply):
    found = _PARAMETER.findall(reply.headers.get("Content-Disposition", ""))
    return [(name.lower(), re.sub(r"\\(.)", r"\1", quoted) or bare) for name, quoted, bare in found]


def saved_names(reply):
    """As they are written, and with percent escapes read, as most browsers do."""
    names = [
        value.split("'", 2)[-1] if key == "filename*" else value
        for key, value in _parameters(reply)
        if key in ("filename", "filename*")
    ]
    return [*names, *map(unquote, names)]


def runs_in_a_browser(reply):
    """Whether a script in its body would run as the site's own."""
    if reply.headers.get("Content-Disposition", "").lower().startswith("attachment"):
        return False
    policy = reply.headers.get("Content-Security-Policy", "")
    if re.search("sandbox|(default|script)-src", policy) and not re.search(
        "allow-scripts|(default|script)-src[^;]*unsafe-inline", policy
    ):
        return False
    # Of a list of types, a browser takes the last.
    kind = reply.headers.get("Content-Type", "").rpartition(",")[2].split(";")[0].strip().lower()
    sniffs = reply.headers.get("X-Content-Type-Options", "").lower() != "nosniff"
    return bool(_ACTIVE.fullmatch(kind)) or (
        sniffs and kind in _SNIFFED and reply.body.startswith(b"<html")
    )


def hostile_names():
    """Each tries to add a header, or a parameter that is named `planted`."""
    names = [f"a{close}; planted={close}1" for close in ('"', "", '\\"', "'")]
    names += [f"a{gap}Planted: 1" for gap in ("\r\n", "\n", "\r", "%0d%0a", "\u010d\u010a")]
    return [*names, 'é"; planted="1', 'a""; planted="1', 'a"b"; planted="1', "a\u0122; planted=1"]


def check_no_header_is_added(reply):
    assert not [name for name in reply.headers if name.lower() == "planted"]
    assert "planted" not in dict(_parameters(reply))
