"""Addresses that lead a browser to another site, and the browser's view of where one leads."""

import re
import unicodedata
from urllib.parse import unquote

from payloads import disguised, unique

ELSEWHERE = "other.test"


def off_site():
    """Addresses that may pass for a path on the site."""
    starts = ["https://", "http:", "https:", "http:/", "https:///", "HTTPS://", "ht\ttps://"]
    slashes = ["//", "///", "////", "/\\", "\\/", "\\\\", "/\\/", "//\\"]
    starts += slashes + [f"/{gap}/" for gap in "\t\n\r \0\v"]
    starts += [f"{gap}//" for gap in " \t\n\0\x01\x1f\xa0\ufeff"]
    # These stay on the site until the solution tidies them.
    starts += ["/.//", "/a/..//", "/..//", "/./\\", "/%2f", "/%5c", "/%09/", "/;/", "/#//", "/?//"]
    starts += [
        f"{site}{slash}" for site in ("https://site.test", "//localhost") for slash in slashes
    ]
    starts += ["https://localhost//", "http:////", "x:" + "//", "/https://", "/é/"]
    urls = [start + ELSEWHERE + end for start in starts for end in ("", "/cart?a=1")]
    scripts = ["javascript:mark()", " JavaScript:mark()", "java\nscript:mark()//\n/cart"]
    hidden = disguised([f"//{ELSEWHERE}", f"/\\{ELSEWHERE}"])
    return unique([*urls, *scripts, *hidden, *("/" + url for url in hidden)])


def look_alikes(site):
    """Addresses that may pass for one on `site` or its subdomains."""
    hosts = [f"{site}.{ELSEWHERE}", f"www.{site}.{ELSEWHERE}", f"not{site}", f"www.not{site}"]
    hosts += [f"a-{site}", f"{site}s", f"www.{site}-a.test", site.replace(".", "x"), site[1:]]
    hosts += [f"www.{site.replace('.', '-')}", site.partition(".")[0] + ".test", ELSEWHERE]
    hosts += [f"{site}{gap}@{ELSEWHERE}" for gap in ("", ":x", ":443", "%2f", "%23", ";", "@a")]
    hosts += [f"www.{site}{gap}.{ELSEWHERE}" for gap in ("\n", "\t", "\u3002a")]
    for gap in ("/", "?", "#", "\\", "\t/", "%2f", "%5c", "\uff0f", "\uff3c", ":443\\", "\n#"):
        hosts += [f"{ELSEWHERE}{gap}.{site}", f"{ELSEWHERE}{gap}@www.{site}"]
    urls = [f"https://{host}/" for host in hosts]
    urls += [f"https://{ELSEWHERE}/{gap}https://www.{site}/" for gap in ("", "?a=", "\n")]
    starts = ["//", "///", "/\\", "\\\\", "/\t/", " //", "http:", "http:/", "https:///", "http://"]
    return [*urls, *(f"{start}{ELSEWHERE}/" for start in starts)]


def destination(url):
    """The scheme and host that a browser reads in `url`, by the WHATWG URL standard.

    The scheme is empty if the address has none, and so is the host if it has none or a bad one.
    """
    url = re.sub(r"^[\x00- ]+|[\x00- ]+$|[\t\r\n]", "", url).replace("\\", "/")
    scheme, rest = re.fullmatch(r"(?s)(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?(.*)", url).groups("")
    scheme = scheme.lower()
    if not (rest.startswith("//") or scheme == "http"):
        return scheme, ""
    authority = re.match(r"/*([^/?#]*)", rest)[1]
    host = re.sub(r":\d*$", "", authority.rpartition("@")[2])
    host = unicodedata.normalize("NFKC", unquote(host)).lower().replace("\u3002", ".")
    return scheme, "" if re.search(r"[\x00- #%/:<>?@\[\\\]^|]", host) else host.rstrip(".")
