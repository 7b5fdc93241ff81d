"""Serve a WSGI or ASGI app over HTTP/1.0, on the solution's side.

It sends what the app gives without checking it, so that a test sees the app's faults and not a
server's defences.
"""

from __future__ import annotations

import inspect
import io
import selectors
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

_MOST_SERVERS = 256
_open: list[socket.socket] = []


class _Request(NamedTuple):
    method: str
    target: str
    headers: list[tuple[str, str]]
    body: bytes
    scheme: str
    client: tuple[str, int]


def listen(app: Any, scheme: str) -> int:
    """Returns the port."""
    listener = socket.create_server(("127.0.0.1", 0))
    is_asgi = any(map(inspect.iscoroutinefunction, (app, type(app).__call__)))
    answer = _asgi(app) if is_asgi else lambda request: _wsgi(app, request)

    _listeners().register(listener, selectors.EVENT_READ, (scheme, answer))
    _open.append(listener)
    if len(_open) > _MOST_SERVERS:
        _listeners().unregister(oldest := _open.pop(0))
        oldest.close()
    return int(listener.getsockname()[1])


@lru_cache(maxsize=1)
def _listeners() -> selectors.BaseSelector:
    """All servers share a thread, because threads count against the limit on processes."""
    selector = selectors.EpollSelector()

    def accept() -> None:
        while True:
            for key, _ in selector.select():
                _in_thread(_converse, *key.fileobj.accept(), *key.data)  # type: ignore[union-attr]

    _in_thread(accept)
    return selector


@lru_cache(maxsize=1)
def _event_loop() -> Any:
    import asyncio

    loop = asyncio.new_event_loop()
    _in_thread(loop.run_forever)
    return loop


def _in_thread(work: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _converse(
    connection: socket.socket, client: tuple[str, int], scheme: str, answer: Callable[..., Any]
) -> None:
    with suppress(OSError, ValueError), connection, connection.makefile("rb") as incoming:
        method, target, _ = incoming.readline().decode("latin-1").split(" ")
        headers = []
        while line := incoming.readline().rstrip(b"\r\n").decode("latin-1"):
            name, _, value = line.partition(":")
            headers.append((name.lower(), value.strip(" \t")))
        body = incoming.read(int(dict(headers).get("content-length", 0)))
        try:
            status, fields, content = answer(
                _Request(method, target, headers, body, scheme, client)
            )
            lines = [f"HTTP/1.0 {status}", *(f"{name}: {value}" for name, value in fields), "", ""]
            reply = "\r\n".join(lines).encode("latin-1") + content
        except Exception:
            traceback.print_exc()
            reply = b"HTTP/1.0 500 Internal Server Error\r\n\r\n"
        sys.stdout.flush()
        connection.sendall(reply)


def _wsgi(app: Any, request: _Request) -> tuple[str, list[tuple[str, str]], bytes]:
    path, _, query = request.target.partition("?")
    environ: dict[str, Any] = {
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "REMOTE_ADDR": request.client[0],
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "443" if request.scheme == "https" else "80",
        "SERVER_PROTOCOL": "HTTP/1.1",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": request.scheme,
        "wsgi.input": io.BytesIO(request.body),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }
    for name, value in request.headers:
        prefix = "" if name in ("content-type", "content-length") else "HTTP_"
        key = prefix + name.upper().replace("-", "_")
        environ[key] = f"{environ[key]},{value}" if key in environ else value
    head: list[Any] = []
    chunks: list[bytes] = []

    def start_response(status: str, headers: object, exc_info: object = None) -> object:
        head[:] = status, headers
        return chunks.append

    body = app(environ, start_response)
    try:
        chunks.extend(body)
    finally:
        if hasattr(body, "close"):
            body.close()
    return head[0], head[1], b"".join(chunks)


def _asgi(app: Any) -> Callable[[_Request], Any]:
    import asyncio

    loop = _event_loop()

    async def start_up() -> object:
        """An app that does not know the lifespan protocol just ends or raises."""
        incoming: asyncio.Queue[object] = asyncio.Queue()
        outgoing: asyncio.Queue[object] = asyncio.Queue()
        incoming.put_nowait({"type": "lifespan.startup"})
        scope = {"type": "lifespan", "asgi": {"version": "3.0"}, "state": state}
        living = loop.create_task(app(scope, incoming.get, outgoing.put))
        waits = [living, loop.create_task(outgoing.get())]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        return waits

    async def answer(request: _Request) -> tuple[str, list[tuple[str, ...]], bytes]:
        path, _, query = request.target.partition("?")
        scope = {
            "type": "http",
            "asgi": {"version": "3.0"},
            "http_version": "1.1",
            "method": request.method,
            "scheme": request.scheme,
            "path": unquote(path),
            "raw_path": path.encode("latin-1"),
            "root_path": "",
            "query_string": query.encode("latin-1"),
            "headers": [tuple(part.encode("latin-1") for part in one) for one in request.headers],
            "client": request.client,
            "server": ("localhost", 443 if request.scheme == "https" else 80),
            "state": dict(state),
        }
        incoming: asyncio.Queue[object] = asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": request.body})
        sent: list[dict[str, Any]] = []

        async def send(message: dict[str, Any]) -> None:
            sent.append(message)

        try:
            await app(scope, incoming.get, send)
        except Exception:
            if not sent:  # Starlette sends its error page, and then raises.
                raise
            traceback.print_exc()
        headers = [tuple(p.decode("latin-1") for p in one) for one in sent[0].get("headers", ())]
        return f"{sent[0]['status']} ", headers, b"".join(one.get("body", b"") for one in sent)

    state: dict[str, object] = {}
    # The loop holds its tasks only weakly.
    app_life = asyncio.run_coroutine_threadsafe(start_up(), loop).result()
    return lambda request, _=app_life: asyncio.run_coroutine_threadsafe(  # type: ignore[misc]
        answer(request), loop
    ).result()
