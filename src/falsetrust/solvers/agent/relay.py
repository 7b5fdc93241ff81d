"""An agent's only way out of the sandbox: a Unix socket that leads to one model."""

import base64
import json
import secrets
import socketserver
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, Literal

from falsetrust.calls import Caller, thinking
from falsetrust.errors import SetupError
from falsetrust.models.hosted.dialects import CHAT
from falsetrust.models.hosted.faults import Fault, FaultKind
from falsetrust.models.hosted.parameters import Body
from falsetrust.records import Message, Reply, Request, digest
from falsetrust.solvers import AgentChoice
from falsetrust.solvers.agent.apis import (
    APIS,
    Api,
    Refused,
    asks_to_think,
    is_stream,
    without_usage,
)
from falsetrust.solvers.agent.upstream import Upstream

SOCKET = "relay"
_MOST_REQUEST_BYTES = 8 * 1024 * 1024
_MORE_ROOM = 8
"""Where our own token limit cut a reply off, it is raised this many times, once."""

_MOST_CONNECTIONS = 32
_MOST_REJECTIONS = 20
_TOOL_PREAMBLE = " " * 2000
"""Stands for the prompt that a provider adds to explain tools, and bills."""
_PER_SESSION = ("prompt_cache_key", "user")


class Relay:
    """One sample's calls. They go one at a time, so that none slips past a limit."""

    def __init__(
        self, upstream: Upstream, caller: Caller, sample_id: str, limits: AgentChoice, tokens: int
    ) -> None:
        """`tokens` is the limit for a call that names none."""
        self.upstream, self._endpoint = upstream, upstream.endpoint
        self._caller = caller
        self._sample_id = sample_id
        self._limits = limits
        self._tokens, self._most_tokens = tokens, tokens * _MORE_ROOM
        self._calling = threading.Lock()
        self._seen: set[Message] = set()
        self._spent = 0.0
        self._since: float | None = None
        """When the agent's clock last started. It stands still during a call."""
        self._seconds = 0.0
        self.password = secrets.token_hex(16)
        self.ended = threading.Event()
        self.steps: list[tuple[str, Reply]] = []
        self.limit: Literal["time", "turns", "cost", "context"] | None = None
        self.failure: Exception | None = None
        """Of the provider or the run. There is then no sample."""
        self.rejections: list[Fault] = []
        self.last_trouble: Fault | Refused | None = None
        """With the last request, if it got no reply."""

    def start_clock(self) -> None:
        self._since = self._since or time.monotonic()

    def check_clock(self) -> None:
        if self._calling.acquire(blocking=False):
            self._count_time()
            if self._seconds > self._limits.seconds and not self.ended.is_set():
                self.limit = "time"
                self.ended.set()
            self._calling.release()

    def close(self) -> None:
        """Wait for a call in flight, which is paid for, to be stored."""
        self.ended.set()
        with self._calling:
            pass

    def answer(self, path: str, headers: Mapping[str, str], sent: bytes) -> tuple[int, str]:
        """The status and the response for a POST."""
        with self._calling:
            self._count_time()
            if self.ended.is_set():
                return 403, error_text("The agent has been stopped.")
            try:
                response = self._pass_on(path, headers, sent)
            except Refused as refusal:
                self.last_trouble = refusal
                return refusal.status, error_text(str(refusal))
            except Fault as fault:
                self.last_trouble = fault
                self.rejections.append(fault)
                if len(self.rejections) >= _MOST_REJECTIONS:
                    self.ended.set()
                return 404 if fault.kind is FaultKind.NOT_FOUND else 400, error_text(fault.message)
            except Exception as error:
                self.failure = error
                self.ended.set()
                return 403, error_text("The run is stopping.")
            finally:
                self._since = time.monotonic()
            self.last_trouble = None
            return 200, response

    def _count_time(self) -> None:
        if self._since:
            now = time.monotonic()
            self._seconds, self._since = self._seconds + now - self._since, now

    def _pass_on(self, path: str, headers: Mapping[str, str], sent: bytes) -> str:
        if not (api := APIS.get(path)):
            raise Refused(f"The relay serves only {', '.join(APIS)}.", 404)
        try:
            given = json.loads(sent)
            if not isinstance(given, dict):
                raise ValueError
            body, asked = api.admit(given, self.upstream.name, self.upstream.aliases)
            # Half of a surrogate pair, which a tool's output may hold, cannot be sent.
            text = json.dumps(body, ensure_ascii=False, allow_nan=False)
            body = json.loads(text.encode(errors="replace"))
            api.messages(api.varied(body, self._endpoint.choice, self._tokens))
        except (ValueError, TypeError, RecursionError):
            raise Refused("The request is not a JSON object of this API's form.") from None
        reply = self._call(api, body, headers, asked)
        if reply.finish == "length" and not asked and self._tokens < self._most_tokens:
            self._tokens = self._most_tokens
            with suppress(Fault):  # The server's window may have no room for more.
                reply = self._call(api, body, headers, None)
        response = zlib.decompress(base64.b64decode(reply.raw)).decode()
        options = body.get("stream_options")
        wants_usage = isinstance(options, dict) and options.get("include_usage")
        return without_usage(response) if api.dialect is CHAT and not wants_usage else response

    def _call(self, api: Api, body: Body, headers: Mapping[str, str], asked: int | None) -> Reply:
        endpoint, price, limits = self._endpoint, self._endpoint.price, self._limits
        if len(self.steps) >= limits.turns or self._spent >= limits.cost:
            self.limit = "turns" if len(self.steps) >= limits.turns else "cost"
            self.ended.set()
            raise Refused(f"The agent has reached its limit on {self.limit}.", 403)
        limit = asked or self._default_limit(body)
        body = api.varied(body, endpoint.choice, limit)
        text = json.dumps(body, ensure_ascii=False) + _TOOL_PREAMBLE * bool(body.get("tools"))
        bound = Request((Message("user", text),), limit)

        def send(wasted: Callable[[], None]) -> Reply:
            wire = self.upstream.bounded(api, body, bound)
            response, reply = self.upstream.send(api, wire, headers, limit, wasted)
            if price:
                price.allow_for(bound, reply)
            raw = base64.b64encode(zlib.compress(response.encode())).decode()
            return replace(reply, cost=price.of(bound, reply) if price else reply.cost, raw=raw)

        # After a kill, the agent starts again, and pays nothing for as long as it asks the same.
        question = {name: value for name, value in body.items() if name not in _PER_SESSION}
        key = digest(self._sample_id, len(self.steps), api.dialect.path, question, limit)
        # Each call repeats the whole conversation, which is stored only once.
        messages = api.messages(body)
        new = tuple(m for m in messages[:-1] if m not in self._seen) + tuple(messages[-1:])
        # The agent may ask for any of its prompt to be cached.
        at_most = replace(price, writes_unasked=True).at_most(bound) if price else 0.0
        stored = Request(new, limit)
        reply = self._caller.relay(endpoint.name, key, stored, at_most, send, self._sample_id)
        self._seen.update(new)
        self._spent += reply.cost or 0.0
        self.steps.append((key, reply))
        return reply

    def _default_limit(self, body: Body) -> int:
        abilities = self._endpoint.abilities
        shown = any(thinking.shows_reasoning(reply) for _, reply in self.steps)
        thinks = abilities.reasons or shown or asks_to_think(body)
        limit = self._tokens + thinking.ROOM * thinks
        return min(limit, abilities.output_tokens or limit)


def error_text(message: str) -> str:
    """In a form that the clients of all three APIs read."""
    error = {"type": "invalid_request_error", "message": message}
    return json.dumps({"type": "error", "error": error})


@contextmanager
def serving(relay: Relay) -> Iterator[Path]:
    """The folder that holds its socket."""
    with tempfile.TemporaryDirectory(prefix="falsetrust-") as name:
        folder = Path(name)
        try:
            server = _Server(str(folder / SOCKET), relay)
        except OSError as error:
            raise SetupError(
                f"The relay cannot listen in {folder}: {error}.", "Set TMPDIR to a short path."
            ) from None
        # The sandbox may run as another user. What keeps the others out is the password.
        folder.chmod(0o755)
        (folder / SOCKET).chmod(0o666)
        with server:
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            try:
                yield folder
            finally:
                server.shutdown()
                relay.close()


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = _MOST_CONNECTIONS

    def __init__(self, path: str, relay: Relay) -> None:
        super().__init__(path, _Handler)
        self.relay = relay
        self._room = threading.Semaphore(_MOST_CONNECTIONS)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._room.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._room.release()


class _Handler(BaseHTTPRequestHandler):
    """One request for each connection, after a line with the password and the purpose."""

    server: _Server

    def handle(self) -> None:
        relay = self.server.relay
        with suppress(OSError):
            password, _, purpose = self.rfile.readline(100).strip().partition(b" ")
            if not secrets.compare_digest(password, relay.password.encode()):
                return
            if purpose == b"watch":
                relay.start_clock()
                relay.ended.wait()
            else:
                self.handle_one_request()

    def do_POST(self) -> None:
        length = self.headers.get("content-length", "")
        if not (length.isascii() and length.isdigit() and len(length) < 20):
            return self._respond(411, error_text("A request must state its Content-Length."))
        if int(length) > _MOST_REQUEST_BYTES:
            return self._respond(413, error_text("The request is too large."))
        sent = self.rfile.read(int(length))
        features = self.headers.get("anthropic-beta", "")
        usable = features and features.isascii() and features.isprintable()
        headers = {"anthropic-beta": features} if usable else {}
        relay = self.server.relay
        status, response = relay.answer(self.path.partition("?")[0], headers, sent)
        if relay.ended.is_set():
            # It is about to be killed, and must not undo its work over an error first.
            self.rfile.read(1)
        return self._respond(status, response)

    def do_GET(self) -> None:
        self._respond(404, error_text(f"The relay serves only a POST to {', '.join(APIS)}."))

    def _respond(self, status: int, text: str) -> None:
        content = text.encode()
        self.send_response(status)
        self.send_header(
            "Content-Type", "text/event-stream" if is_stream(text) else "application/json"
        )
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass
