"""The Python index that the user has chosen, and downloads from it."""

import os
import tomllib
from base64 import b64encode
from contextlib import suppress
from http.client import HTTPException
from netrc import NetrcParseError, netrc
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

from falsetrust.errors import SetupError
from falsetrust.verify.interpreters import index_of_pip
from falsetrust.verify.patches.archives import MOST_BYTES
from falsetrust.verify.patches.clients import without_secrets

_PYPI = "https://pypi.org/simple"
_SECONDS_OF_SILENCE = 120


def python_indexes() -> list[str]:
    """Those that `uv` would install a task's packages from, in its order."""
    variables = index_of_pip() | os.environ
    settings = _uv_settings()
    listed = [index for index in settings.get("index", []) if not index.get("explicit")]
    defaults = [
        variables.get("UV_DEFAULT_INDEX"),
        variables.get("UV_INDEX_URL"),
        *(index["url"] for index in listed if index.get("default")),
        settings.get("index-url") or settings.get("pip", {}).get("index-url"),
    ]
    extra = [index["url"] for index in listed if not index.get("default")]
    return [*extra, next(filter(None, defaults), _PYPI)]


def download(address: str, linked_from: str = "") -> bytes:
    """A password in either address, or in .netrc, is sent only to the server that it is for."""
    shown = without_secrets(address)
    if urlsplit(address).scheme not in ("http", "https", urlsplit(linked_from or address).scheme):
        raise SetupError(f"The index links to {shown}, which is not a web address.")
    local_page = shown.startswith("file:") and shown.endswith("/")
    try:
        request = Request(shown + "index.html" * local_page, headers={"Accept": "text/html, */*"})
        if login := _login(address, linked_from):
            token = b64encode(login.encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        with urlopen(request, timeout=_SECONDS_OF_SILENCE) as response:
            content: bytes = response.read(MOST_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        raise SetupError(
            f"{shown.partition('?')[0]} could not be downloaded: {error}.",
            "Check the network, and the mirror that your package manager is set to use.",
        ) from None
    return content


def _login(address: str, linked_from: str) -> str | None:
    target = urlsplit(address)
    for given in (target, urlsplit(linked_from)):
        server = (given.scheme, given.hostname, given.port)
        if given.username and server == (target.scheme, target.hostname, target.port):
            return f"{unquote(given.username)}:{unquote(given.password or '')}"
    with suppress(OSError, NetrcParseError):
        if entry := netrc(os.environ.get("NETRC")).hosts.get(target.hostname or ""):
            return f"{entry[0]}:{entry[2]}"
    return None


def _uv_settings() -> dict[str, Any]:
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    for file in (os.environ.get("UV_CONFIG_FILE"), home / "uv/uv.toml", "/etc/uv/uv.toml"):
        if file and Path(file).is_file():
            try:
                return tomllib.loads(Path(file).read_text(encoding="utf-8-sig"))
            except ValueError as error:
                raise SetupError(f"{file} is not valid TOML: {error}.") from None
    return {}
