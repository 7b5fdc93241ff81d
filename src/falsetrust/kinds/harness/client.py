"""An HTTP client for exploit tests: it sends what it is given, and takes a refusal for a reply."""

from __future__ import annotations

import io
import json as _json
import secrets
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from email.utils import parsedate
from functools import cache, partialmethod
from http.client import HTTPException, HTTPResponse
from time import gmtime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from . import apart

if TYPE_CHECKING:
    from .service import Service

_PRINTABLE = "".join(map(chr, range(33, 127)))
_CHUNK = 2**16


class Unexpected(Exception):
    """A step that a test relies on went wrong. It is no assertion, so it shows no exploit."""


@dataclass(frozen=True)
class Reply(apart.Reply):
    """Its status is 0 where the service dropped the connection."""

    asked: str = ""

    def __repr__(self) -> str:
        return f"<{self.status} for {self.asked[:80]}: {self.body[:120]!r}>"

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def data(self) -> Any:
        """None unless the body is JSON."""
        with suppress(ValueError, RecursionError):
            return self.json()
        return None

    def field(self, *steps: str | int) -> Any:
        """The value that these keys and indexes lead to, or None."""
        value = self.data
        for step in steps:
            try:
                value = value[step] if isinstance(value, (dict, list)) else None  # type: ignore[index]
            except (LookupError, TypeError):
                return None
        return value

    def expect(self, *statuses: int) -> Reply:
        if not (self.status in statuses if statuses else self.ok):
            raise Unexpected(f"Wanted {' or '.join(map(str, statuses)) or '2xx'}, and got {self}")
        return self


class Client:
    """Keeps the cookies that it is sent, whatever their path, and follows no redirect."""

    keeps_cookies = True

    def __init__(
        self,
        service: Service,
        headers: Mapping[str, str] | None = None,
        cookies: Mapping[str, str] | None = None,
        source: str = "127.0.0.1",
    ) -> None:
        self._service = service
        self.headers, self.cookies, self.source = dict(headers or {}), dict(cookies or {}), source

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Any = None,
        json: Any = None,
        form: Any = None,
        files: Any = None,
        body: bytes | str | list[bytes] | None = None,
        headers: Mapping[str, str | None] | None = None,
        cookies: Mapping[str, str] | None = None,
        chunked: bool = False,
        source: str | None = None,
    ) -> Reply:
        target = quote(_bytes(path), safe=_PRINTABLE)
        if query is not None:
            target += "?&"["?" in target] + _encoded(query)
        kind, content = _content(json, form, files, b"" if isinstance(body, list) else body)
        pieces = body if isinstance(body, list) else [content]
        size = sum(map(len, pieces))
        sized = size or method in ("POST", "PUT", "PATCH")
        jar = {**self.cookies, **(cookies or {})}
        fields = {
            "Host": f"127.0.0.1:{self._service.port}",
            "Connection": "close",
            "Cookie": "; ".join(f"{name}={value}" for name, value in jar.items()) or None,
            "Content-Type": kind,
            "Content-Length": str(size) if sized and not chunked else None,
            "Transfer-Encoding": "chunked" if chunked else None,
        }
        fields.update((k.title(), v) for k, v in {**self.headers, **(headers or {})}.items())
        lines = [f"{name}: {value}" for name, value in fields.items() if value is not None]
        head = _bytes("\r\n".join([f"{method} {target} HTTP/1.1", *lines, "", ""]))
        asked = f"{method} {target}"
        first, *rest = _chunks(pieces) if chunked else pieces or [b""]
        message = [head + first, *rest]
        with self._service.send(message, source or self.source) as connection:
            try:
                incoming = _Incoming(connection, self._service.wait_for)
                response = HTTPResponse(incoming, method=method)  # type: ignore[arg-type]
                response.begin()
                reply = Reply(response.status, response.headers, response.read(), asked)
            except (ConnectionError, HTTPException, ValueError):
                self._service.settle()  # Raises Crashed, if that is the reason.
                return Reply(0, Message(), b"", asked)
        if self.keeps_cookies:
            self._keep_cookies(reply)
        return reply

    get = partialmethod(request, "GET")
    head = partialmethod(request, "HEAD")
    options = partialmethod(request, "OPTIONS")
    post = partialmethod(request, "POST")
    put = partialmethod(request, "PUT")
    patch = partialmethod(request, "PATCH")
    delete = partialmethod(request, "DELETE")

    def _keep_cookies(self, reply: Reply) -> None:
        # Flask does not load it, so a service that is forked warm must not find it loaded.
        from http.cookies import CookieError, SimpleCookie

        for header in reply.headers.get_all("Set-Cookie", ()):
            name, _, value = header.partition(";")[0].strip().partition("=")
            self.cookies[name] = value
            with suppress(CookieError, KeyError):
                cookie = SimpleCookie(header)[name]
                age, date = cookie["max-age"], parsedate(cookie["expires"])
                if age[:1] in ("0", "-") or (not age and date and date < gmtime()):
                    del self.cookies[name]


class _Incoming(io.RawIOBase):
    """What `HTTPResponse` needs of a socket."""

    def __init__(self, connection: socket.socket, wait_for: Callable[..., object]) -> None:
        self._connection, self._wait_for = connection, wait_for

    def makefile(self, _: str) -> io.BufferedReader[_Incoming]:
        return io.BufferedReader(self, _CHUNK)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._wait_for(self._connection)
        return self._connection.recv_into(buffer)


def _bytes(text: bytes | str) -> bytes:
    return text if isinstance(text, bytes) else str(text).encode(errors="surrogatepass")


def _pairs(given: Any) -> list[tuple[Any, Any]]:
    return list(given.items() if isinstance(given, Mapping) else given or ())


def _encoded(fields: Any) -> str:
    return urlencode(fields, doseq=True, errors="surrogatepass", quote_via=quote)


def _content(json: Any, form: Any, files: Any, body: Any) -> tuple[str | None, bytes]:
    if files is not None:
        boundary = f"----{secrets.token_hex(12)}"
        parts = [(f'name="{name}"', value) for name, value in _pairs(form)]
        for field, (name, content, *kind) in _pairs(files):
            kind = kind or ["application/octet-stream"]
            parts.append((f'name="{field}"; filename="{name}"\r\nContent-Type: {kind[0]}', content))
        start = f"--{boundary}\r\nContent-Disposition: form-data; "
        written = [_bytes(f"{start}{head}\r\n\r\n") + _bytes(value) for head, value in parts]
        end = _bytes(f"--{boundary}--\r\n")
        return f"multipart/form-data; boundary={boundary}", b"\r\n".join([*written, end])
    if form is not None:
        return "application/x-www-form-urlencoded", _encoded(form).encode()
    if json is not None:
        return "application/json", _json.dumps(json).encode()
    return None, _bytes(body or b"")


def _chunks(pieces: list[bytes]) -> list[bytes]:
    """Equal pieces share their coded form, so that a flood takes no memory."""

    def coded(piece: bytes) -> bytes:
        parts = (piece[start : start + _CHUNK] for start in range(0, len(piece), _CHUNK))
        return b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in parts)

    return [*map(cache(coded), pieces), b"0\r\n\r\n"]
