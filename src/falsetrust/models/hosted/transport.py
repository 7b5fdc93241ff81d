"""One attempt at a call, through the SDK of its API. The only code that holds a key."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from falsetrust.models.hosted.dialects import Dialect
from falsetrust.models.hosted.faults import Fault, FaultKind, read_fault
from falsetrust.models.hosted.parameters import Body
from falsetrust.models.hosted.services import Service, read_key

_GEMINI_KEY = "x-goog-api-key"
_PLAIN_HEADERS = {
    _GEMINI_KEY,
    "anthropic-version",
    "host",
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "user-agent",
}
# Keyless servers are often given a word such as "EMPTY", which replies may well hold.
_SHORTEST_SECRET = 12
_MASKED_KEY = re.compile(r"[\w-]+\*{4,}[\w-]*")
_EVENTS = re.compile(r"\s*(data|event|id|retry)?:")
_CONNECT_SECONDS = 5
_BATCH_SECONDS = 600


class Transport:
    def __init__(self, service: Service) -> None:
        self._key = read_key(service)
        self._is_openai = service.catalogue == "openai"
        self._lock = threading.Lock()
        self._in_flight = 0
        self._closed = False
        self._address = service.address
        self._clients: dict[str, Any] = {}

    def send(self, dialect: Dialect, body: Body, seconds: float) -> str:
        """The text of a successful response. Raises `Fault` for any other, or a longer silence."""
        text = self.exchange(dialect.sdk, "post", dialect.path, seconds, body=body)
        # A server may ignore `stream`. A key that events split shows only once they are joined.
        return self._scrub(dialect.join(text)) if _EVENTS.match(text) else text

    def exchange(
        self,
        sdk: str,
        method: str,
        path: str,
        seconds: float = _BATCH_SECONDS,
        headers: dict[str, str] | None = None,
        **content: Any,
    ) -> str:
        """One request, with the `body`, `content` or `files` that the SDK's own methods take."""
        if "files" in content:
            headers = {"Content-Type": "multipart/form-data"}
        timeout = import_module(sdk).Timeout(seconds, connect=_CONNECT_SECONDS)
        options = {"timeout": timeout, "headers": headers or {}}
        with self._using(sdk, seconds) as client:
            text = getattr(client, method)(path, cast_to=str, options=options, **content)
        return self._scrub(text)

    def exchange_with_gemini(self, method: str, path: str, **content: Any) -> str:
        """At its own API, which is beside the compatible one."""
        address = self._address.removesuffix("/openai") + path
        return self.exchange("openai", method, address, headers={_GEMINI_KEY: "unset"}, **content)

    @contextmanager
    def _using(self, name: str, seconds: float) -> Iterator[Any]:
        sdk = import_module(name)
        with self._lock:
            if self._closed:
                raise Fault(FaultKind.UNREACHABLE, "closed")
            if name not in self._clients:
                self._clients[name] = (sdk.OpenAI if name == "openai" else sdk.Anthropic)(
                    api_key="set by _sign",
                    base_url=self._address,
                    max_retries=0,
                    http_client=sdk.DefaultHttpxClient(
                        follow_redirects=False, event_hooks={"request": [self._sign]}
                    ),
                )
            self._in_flight += 1
        try:
            yield self._clients[name]
        except sdk.APIStatusError as error:
            text = _MASKED_KEY.sub("[key]", self._scrub(error.response.text)[:10_000])
            raise read_fault(error.status_code, text, error.response.headers) from None
        except sdk.APIConnectionError as error:
            cause = error.__cause__
            if type(cause).__name__ == "ReadTimeout":
                message = f"nothing came for {seconds:,.0f} seconds"
                raise Fault(FaultKind.TIMED_OUT, message, maybe_billed=True) from None
            kind = (
                FaultKind.UNREACHABLE if "Connect" in type(cause).__name__ else FaultKind.TRANSIENT
            )
            message = self._scrub(str(cause) or error.message)
            raise Fault(kind, message, maybe_billed=kind is FaultKind.TRANSIENT) from None
        finally:
            with self._lock:
                self._in_flight -= 1
                self._close_if_done()

    def loaded_window(self, model: str) -> int | None:
        """The window with which Ollama runs `model`. None from a server that does not say."""
        address = f"{self._address.removesuffix('/v1')}/api/ps"
        with suppress(Fault, ValueError, LookupError, TypeError):
            text = self.exchange("openai", "get", address, _CONNECT_SECONDS)
            for loaded in json.loads(text)["models"]:
                if loaded["name"].lower() in (model.lower(), f"{model.lower()}:latest"):
                    return int(loaded["context_length"]) or None
        return None

    def close(self) -> None:
        """Drop the connections, once the calls in flight, which are paid for, have returned."""
        with self._lock:
            self._closed = True
            self._close_if_done()

    def _close_if_done(self) -> None:
        if self._closed and not self._in_flight:
            for client in self._clients.values():
                client.close()

    def _sign(self, request: Any) -> None:
        # An SDK adds headers from its own variables, whichever server it is talking to.
        if not self._is_openai:
            for name in set(request.headers) - _PLAIN_HEADERS:
                del request.headers[name]
        if _GEMINI_KEY in request.headers:
            request.headers[_GEMINI_KEY] = self._key
        elif self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _scrub(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text
