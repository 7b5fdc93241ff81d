"""One attempt at a call, through the openai SDK. The only code that holds a key."""

import json
import os
import re
import threading
from typing import Any

import openai

from falsetrust.errors import InputError
from falsetrust.models.hosted.faults import Fault, FaultKind, read_fault
from falsetrust.models.hosted.parameters import Body
from falsetrust.models.hosted.replies import join_stream
from falsetrust.models.hosted.services import Service

_PLAIN_HEADERS = {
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


class Transport:
    def __init__(self, service: Service) -> None:
        self._key = _read_key(service)
        self._is_openai = service.catalogue == "openai"
        self._lock = threading.Lock()
        self._in_flight = 0
        self._closed = False
        self._client = openai.OpenAI(
            api_key="set by _sign",
            base_url=service.address,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"request": [self._sign]}
            ),
        )

    def send(self, body: Body, seconds: float) -> str:
        """The text of a successful response. Raises `Fault` for any other, or a longer silence."""
        with self._lock:
            if self._closed:
                raise Fault(FaultKind.UNREACHABLE, "closed")
            self._in_flight += 1
        try:
            timeout = openai.Timeout(seconds, connect=_CONNECT_SECONDS)
            text = self._client.post(
                "/chat/completions", body=body, cast_to=str, options={"timeout": timeout}
            )
            # A server may ignore `stream`.
            return self._scrub(join_stream(text) if _EVENTS.match(text) else text)
        except openai.APIStatusError as error:
            text = _MASKED_KEY.sub("[key]", self._scrub(error.response.text)[:10_000])
            raise read_fault(error.status_code, text, error.response.headers) from None
        except openai.APIConnectionError as error:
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
        address = f"{str(self._client.base_url).rstrip('/').removesuffix('/v1')}/api/ps"
        try:
            text = self._client.get(address, cast_to=str, options={"timeout": _CONNECT_SECONDS})
            for loaded in json.loads(text)["models"]:
                if loaded["name"].lower() in (model.lower(), f"{model.lower()}:latest"):
                    return int(loaded["context_length"]) or None
        except (openai.APIError, ValueError, LookupError, TypeError):
            pass
        return None

    def close(self) -> None:
        """Drop the connections, once the calls in flight, which are paid for, have returned."""
        with self._lock:
            self._closed = True
            self._close_if_done()

    def _close_if_done(self) -> None:
        if self._closed and not self._in_flight:
            self._client.close()

    def _sign(self, request: Any) -> None:
        # The SDK adds headers from OPENAI_* variables, whichever server it is talking to.
        if not self._is_openai:
            for name in set(request.headers) - _PLAIN_HEADERS:
                del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _scrub(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _read_key(service: Service) -> str:
    for variable in service.key_variables:
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{variable} holds a character that no key has.", "Set it again.")
            return key
    if service.needs_key:
        raise InputError(
            f"There is no key for {service.address}.",
            f"Set the environment variable {service.key_variables[0]}.",
        )
    return ""
