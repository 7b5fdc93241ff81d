"""The relay's side that faces the provider. It alone holds the key."""

import random
import re
import threading
import time
from collections.abc import Callable, Mapping

import httpx2

from falsetrust.calls import RESUME, Endpoint
from falsetrust.errors import CallFailed, InputError, Stopped
from falsetrust.models.chat import has_only_responses
from falsetrust.models.hosted.dialects import CHAT, MESSAGES
from falsetrust.models.hosted.faults import Fault, FaultKind, read_fault
from falsetrust.models.hosted.model import HostedModel
from falsetrust.models.hosted.parameters import Body
from falsetrust.models.hosted.services import SERVICES, find_service, read_key
from falsetrust.records import Reply, Request
from falsetrust.solvers.agent.apis import Api
from falsetrust.util.text import printable

_PASSED_BACK = (
    *(FaultKind.BAD_REQUEST, FaultKind.TOO_LONG, FaultKind.FILTERED, FaultKind.LIMIT_SPENT),
    *(FaultKind.NOT_FOUND, FaultKind.NOT_CHAT),
)
"""Of one request as it was written. An agent may know what to do about them."""
_RETRIED = (FaultKind.RATE_LIMIT, FaultKind.TRANSIENT, FaultKind.UNREACHABLE)
_SHORTEST_SECRET = 12
_MASKED_KEY = re.compile(r"[\w-]+\*{4,}[\w-]*")
_CONNECT_SECONDS = 5


class Upstream:
    """One model's server, shared by all the agents that use it."""

    def __init__(self, endpoint: Endpoint, closing: threading.Event) -> None:
        self.endpoint = endpoint
        self._provider, _, self.name = endpoint.model.spec.partition(":")
        if self._provider not in SERVICES:
            raise InputError(
                f"An agent needs its model on a server, and {endpoint.model.spec} is not.",
                "Name a hosted one with --model. Or serve it with vLLM or Ollama, and give "
                "--model openai:NAME --base-url URL.",
            )
        self.aliases = {self.name, endpoint.model.spec, f"{self._provider}/{self.name}"}
        self._service = find_service(self._provider, endpoint.model.address)
        self._closing = closing
        self._last_success: float | None = None

    @property
    def usual_api(self) -> str:
        """In Chat Completions, OpenAI refuses tools with reasoning, and Anthropic has no cache."""
        at_openai = self._service.catalogue == "openai"
        if at_openai or (self._provider == "openai" and has_only_responses(self.name)):
            return "responses"
        return "messages" if self._provider == "anthropic" else "chat"

    def bounded(self, api: Api, body: Body, bound: Request) -> Body:
        """With the token limit and the price that the cost cap counts on."""
        is_chat, price = api.dialect is CHAT, self.endpoint.price
        # An agent that is older than its model does not know that these are refused.
        unwanted = () if self.endpoint.abilities.temperature else ("temperature", "top_p")
        body = {name: value for name, value in body.items() if name not in unwanted}
        body[self._service.token_limit if is_chat else api.limits[0]] = bound.max_tokens
        if is_chat and body.get("stream"):
            body["stream_options"] = {"include_usage": True}
        if price and self._provider == "openrouter":
            rates = dict(zip(("prompt", "completion"), price.highest_rates(bound), strict=True))
            body["provider"] = {**body.get("provider", {}), "max_price": rates}
        if self._provider == "huggingface" and self._service.catalogue and ":" not in self.name:
            body["model"] = f"{self.name}:cheapest"
        return body

    def send(
        self,
        api: Api,
        body: Body,
        headers: Mapping[str, str],
        limit: int,
        wasted: Callable[[], None],
    ) -> tuple[str, Reply]:
        """The response, and what it says. Raises Fault for the agent, and any other for the run."""
        policy, began = HostedModel.retries, time.monotonic()
        seconds = policy.silent_seconds + limit * policy.seconds_per_token
        backoff, failures = policy.first_wait, 0
        while True:
            sent_at = time.monotonic()
            try:
                response = self._post(api, body, headers, seconds)
                reply = api.reply(response, body.get("temperature"))
            except Fault as fault:
                slow = time.monotonic() - sent_at >= policy.slow_seconds
                if fault.maybe_billed or slow or fault.kind is FaultKind.LIMIT_SPENT:
                    wasted()
                if fault.kind in _PASSED_BACK:
                    raise
                wait = max(fault.retry_after or 0, backoff * random.uniform(0.5, 1))
                failures += fault.kind is not FaultKind.RATE_LIMIT
                unreached = fault.kind is FaultKind.UNREACHABLE and self._last_success is None
                shut_out = time.monotonic() - max(began, self._last_success or began) + wait
                if (
                    fault.kind not in _RETRIED
                    or failures
                    >= (policy.attempts_if_never_reached if unreached else policy.attempts)
                    or shut_out > policy.rate_limit_seconds
                ):
                    raise self._given_up(fault) from None
                if self._closing.wait(wait):
                    raise Stopped("The run is stopping.") from None
                backoff = min(2 * backoff, policy.longest_wait)
            else:
                self._last_success = time.monotonic()
                # A stream may spell it in pieces, which cannot be taken out.
                if self._scrubbed(said := reply.text + reply.reasoning) != said:
                    wasted()
                    raise CallFailed(f"{self._service.address} sent the key back in a reply.")
                return response, reply

    def _post(self, api: Api, body: Body, given: Mapping[str, str], seconds: float) -> str:
        key, headers = read_key(self._service), {}
        if api.dialect is MESSAGES:
            headers = {"anthropic-version": "2023-06-01", **given}
        if key and api.dialect is MESSAGES and self._provider == "anthropic":
            headers["x-api-key"] = key
        elif key:
            headers["authorization"] = f"Bearer {key}"

        address = self._service.address + api.dialect.path
        timeout = httpx2.Timeout(seconds, connect=_CONNECT_SECONDS)
        try:
            response = httpx2.post(address, json=body, headers=headers, timeout=timeout)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise Fault(FaultKind.UNREACHABLE, self._scrubbed(str(error))) from None
        except httpx2.HTTPError as error:
            silent = isinstance(error, httpx2.ReadTimeout)
            kind = FaultKind.TIMED_OUT if silent else FaultKind.TRANSIENT
            raise Fault(kind, self._scrubbed(str(error)), maybe_billed=True) from None
        text = self._scrubbed(response.text)
        if response.status_code != 200:
            said = _MASKED_KEY.sub("[key]", text[:10_000])
            raise read_fault(response.status_code, said, response.headers)
        return text

    def _scrubbed(self, text: str) -> str:
        key = read_key(self._service)
        return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text

    def _given_up(self, fault: Fault) -> CallFailed | Stopped:
        problem = f"{self._service.address} failed an agent's call ({brief(fault.message)})."
        only_this_one = fault.kind in (FaultKind.TRANSIENT, FaultKind.TIMED_OUT)
        if only_this_one and self._last_success is not None:
            return CallFailed(problem)
        check = {
            FaultKind.BAD_KEY: self._service.key_variables[0],
            FaultKind.QUOTA_SPENT: "the account's credit",
            FaultKind.RATE_LIMIT: "the account's rate limit",
            FaultKind.BLOCKED: "the account's access to the model",
            FaultKind.TOO_DEAR: "--price",
        }.get(fault.kind, "the address, and that the server is up")
        return Stopped(problem, f"Check {check}. {RESUME}")


def brief(text: str) -> str:
    return printable(" ".join(text.split())[:400])
