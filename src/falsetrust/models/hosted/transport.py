"""One attempt at a call, over HTTP. The only code that holds a key."""

import json
import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import httpx2

from falsetrust.models.hosted.dialects import Dialect
from falsetrust.models.hosted.faults import Fault, FaultKind, read_fault
from falsetrust.models.hosted.parameters import Body
from falsetrust.models.hosted.services import Service, read_key

_GEMINI_KEY = "x-goog-api-key"
# These choose the account that is billed, as in OpenAI's SDK.
_OPENAI_HEADERS = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
# Keyless servers are often given a word such as "EMPTY", which replies may well hold.
_SHORTEST_SECRET = 12
_MASKED_KEY = re.compile(r"[\w-]+\*{4,}[\w-]*")
_EVENTS = re.compile(r"\s*(data|event|id|retry)?:")
_CONNECT_SECONDS = 5
_BATCH_SECONDS = 600


class Transport:
    def __init__(self, service: Service) -> None:
        self._key = read_key(service)
        self._lock = threading.Lock()
        self._in_flight = 0
        self._closed = False
        self._address = service.address
        headers = {"accept": "application/json", "user-agent": "falsetrust"}
        if service.catalogue == "openai":
            for name, variable in _OPENAI_HEADERS.items():
                if value := os.environ.get(variable, "").strip():
                    headers[name] = value
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=100)
        self._client = httpx2.Client(headers=headers, limits=limits, follow_redirects=False)

    def send(self, dialect: Dialect, body: Body, seconds: float) -> str:
        """The text of a successful response. Raises `Fault` for any other, or a longer silence."""
        text = self.exchange("post", dialect.path, dialect.headers, seconds, json=body)
        # A server may ignore `stream`. A key that events split shows only once they are joined.
        return self._scrub(dialect.join(text)) if _EVENTS.match(text) else text

    def exchange(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str],
        seconds: float = _BATCH_SECONDS,
        **content: Any,
    ) -> str:
        """One request, with `json`, JSON as bytes in `content`, or a form's `data` and `files`."""
        return self._request(
            method, self._address + path, {**headers, **self._bearer()}, seconds, **content
        )

    def exchange_with_gemini(self, method: str, path: str, **content: Any) -> str:
        """At its own API, which is beside the compatible one."""
        address = self._address.removesuffix("/openai") + path
        return self._request(method, address, {_GEMINI_KEY: self._key}, _BATCH_SECONDS, **content)

    def _request(
        self, method: str, address: str, headers: dict[str, str], seconds: float, **content: Any
    ) -> str:
        if "content" in content:
            headers = headers | {"content-type": "application/json"}
        timeout = httpx2.Timeout(seconds, connect=_CONNECT_SECONDS)
        try:
            with self._counted():
                response = self._client.request(
                    method, address, headers=headers, timeout=timeout, **content
                )
        except httpx2.ReadTimeout:
            message = f"nothing came for {seconds:,.0f} seconds"
            raise Fault(FaultKind.TIMED_OUT, message, maybe_billed=True) from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise Fault(FaultKind.UNREACHABLE, self._scrub(str(error) or "no connection")) from None
        except (httpx2.HTTPError, OSError) as error:
            message = self._scrub(str(error) or "the connection failed")
            raise Fault(FaultKind.TRANSIENT, message, maybe_billed=True) from None
        text = self._scrub(response.text)
        if not response.is_success:
            said = _MASKED_KEY.sub("[key]", text[:10_000])
            raise read_fault(response.status_code, said, response.headers)
        return text

    @contextmanager
    def _counted(self) -> Iterator[None]:
        with self._lock:
            if self._closed:
                raise Fault(FaultKind.UNREACHABLE, "closed")
            self._in_flight += 1
        try:
            yield
        finally:
            with self._lock:
                self._in_flight -= 1
                self._close_if_done()

    def loaded_window(self, model: str) -> int | None:
        """The window with which Ollama runs `model`. None from a server that does not say."""
        address = f"{self._address.removesuffix('/v1')}/api/ps"
        with suppress(Fault, ValueError, LookupError, TypeError):
            text = self._request("get", address, self._bearer(), _CONNECT_SECONDS)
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
            self._client.close()

    def _bearer(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self._key}"} if self._key else {}

    def _scrub(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text
