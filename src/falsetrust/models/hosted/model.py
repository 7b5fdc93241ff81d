"""A hosted model: calls that wait, retry and stop as each fault deserves."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from falsetrust.errors import CallFailed, FalsetrustError, InputError, Stopped
from falsetrust.models.chat import Abilities, abilities_by_name
from falsetrust.models.hosted.faults import Fault, FaultKind, refuses_unnamed_parameter
from falsetrust.models.hosted.limits import TokenLimits, Truncation
from falsetrust.models.hosted.parameters import (
    Body,
    Parameters,
    limit_of,
    named_refusal,
    possible_refusals,
)
from falsetrust.models.hosted.replies import read_reply
from falsetrust.models.hosted.services import find_service
from falsetrust.models.hosted.throttle import Throttle
from falsetrust.models.pricing import Price
from falsetrust.records import Reply, Request
from falsetrust.util.text import printable

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

    from falsetrust.models.hosted.transport import Transport

_RESUME = "then run the same command to resume."
_ROUTER_HEADROOM = 2
"""OpenRouter lists a model at about its cheapest host's price, and that host may be down."""


@dataclass(frozen=True)
class RetryPolicy:
    first_wait: float = 0.5
    longest_wait: float = 30
    attempts: int = 9
    attempts_if_never_reached: int = 3
    rate_limit_seconds: float = 600
    """How long rate limits may keep every call out."""
    silent_seconds: float = 600
    seconds_per_token: float = 0.2
    """Added to `silent_seconds` for each token of the limit: hidden thinking sends nothing."""
    slow_seconds: float = 60
    """A call that fails after this long was probably worked on, and billed."""
    slow_attempts: int = 2
    timeouts_in_a_row: int = 3


class HostedModel:
    retries = RetryPolicy()

    def __init__(self, spec: str, base_url: str | None, concurrency: int | None) -> None:
        self._provider, _, self._name = spec.partition(":")
        self._service = find_service(self._provider, base_url)
        self.spec = spec
        self.address = self._service.address
        self.concurrency = concurrency or self._service.concurrency
        named = abilities_by_name(self._name)
        self._reasons = named.reasons
        self._parameters = Parameters(self._provider, self._service, self._name, named)
        self._limits = TokenLimits(named.output_tokens)
        is_ollama = self._provider == "ollama"
        self._truncation = Truncation(spec, self._loaded_window if is_ollama else None)
        self._throttle = Throttle(self.concurrency)
        self._timeouts = 0
        self._connecting = threading.Lock()
        self._transport: Transport | None = None

    @property
    def abilities(self) -> Abilities:
        listed_window = self._listing.context_window if self._listing else None
        return Abilities(
            logprobs=self._parameters.gives_logprobs,
            temperature=self._parameters.takes_temperature,
            context_tokens=self._limits.window or listed_window,
            reasons=self._reasons,
            output_tokens=self._limits.output,
        )

    @cached_property
    def price(self) -> Price | None:
        if self._listing is None:
            # Ollama passes calls for its cloud models on to a paid service.
            return Price(0, 0) if self._service.free and not self._name.endswith("cloud") else None
        from falsetrust.models.hosted.listings import listed_price

        price = listed_price(self._listing, self._service.surcharge)
        if price and self._provider == "openrouter":
            price.headroom = _ROUTER_HEADROOM
        return price

    def charge_at(self, given: Price | None, capped: bool) -> Price | None:
        if given:
            self.price = given
        if capped and self.price:
            # A copy, so that a bill past the bound raises the bound and not what hosts may ask.
            self._parameters.max_price = replace(self.price)
        return self.price

    @cached_property
    def _listing(self) -> "ModelInfo | None":
        if not self._service.catalogue:
            return None
        from falsetrust.models.hosted.listings import find_listing

        return find_listing(self._service.catalogue, self._name)

    def check(self) -> None:
        self._connect()

    def complete(self, request: Request, wasted: Callable[[], None] = lambda: None) -> Reply:
        self._truncation.check_prompt(request)
        body, reply = self._negotiate(request, wasted)
        reply = replace(reply, top_p=body.get("top_p"), top_k=body.get("top_k"))
        self._parameters.learn(body, reply)
        silent = reply.finish == "length" and not reply.text
        self._reasons |= bool(reply.reasoning or reply.reasoning_tokens or silent)
        if self.price:
            self.price.allow_for(request, reply)
        try:
            self._truncation.check_reply(request, reply)
            self._check_room(request, limit_of(body), reply)
        except CallFailed:
            wasted()
            raise
        return reply

    def _negotiate(self, request: Request, wasted: Callable[[], None]) -> tuple[Body, Reply]:
        """Send the request, then again without what the server refuses, or with a lower limit."""
        left_out: frozenset[str] = frozenset()
        limit = self._limits.first(request)
        guesses = None
        while True:
            body = self._parameters.body(request, limit, left_out)
            temperature = body.get("temperature")
            try:
                reply = self._send_with_retries(body, wasted)
            except Fault as fault:
                if fault.kind is FaultKind.FILTERED:
                    return body, Reply(
                        "", "filtered", input_tokens=0, output_tokens=0, temperature=temperature
                    )
                if fault.kind is FaultKind.LIMIT_SPENT:
                    # With no counts it is charged in full, as it may well have been billed.
                    reply = Reply("", "length", temperature=temperature)
                    break
                if fault.kind not in (FaultKind.BAD_REQUEST, FaultKind.TOO_LONG):
                    raise self._give_up(fault) from None
                if refuses_unnamed_parameter(fault):
                    guesses = guesses or iter(possible_refusals(body))
                    left_out = next(guesses, frozenset())
                    if not left_out:
                        raise self._give_up(Fault(FaultKind.NOT_FOUND, fault.message)) from None
                elif (refused := named_refusal(fault, body)) and refused not in left_out:
                    left_out |= {refused}
                elif lower := self._limits.lower(fault, request, limit):
                    limit = lower
                else:
                    raise self._give_up(fault) from None
            else:
                break
        # Only now is it sure that these were the trouble.
        self._parameters.refused |= left_out
        return body, reply

    def _check_room(self, request: Request, limit: int, reply: Reply) -> None:
        """An answer that only the server's window cut short says nothing of the model."""
        squeezed = limit < min(request.max_tokens, self._limits.output or request.max_tokens)
        if squeezed and reply.finish == "length" and not self._reasons:
            raise CallFailed(
                f"The window of {self.spec} left {limit:,} tokens for a reply that needed more.",
                "Serve the model with a longer window, or lower --context-tokens.",
            )

    def _loaded_window(self) -> int | None:
        return self._connect().loaded_window(self._name)

    def close(self) -> None:
        self._throttle.halt(Stopped(f"Calls to {self.spec} were stopped."))
        with self._connecting:
            if self._transport:
                self._transport.close()

    def _connect(self) -> "Transport":
        with self._connecting:
            if self._transport is None:
                from falsetrust.models.hosted.transport import Transport

                self._transport = Transport(self._service)
            return self._transport

    def _send_with_retries(self, body: Body, wasted: Callable[[], None]) -> Reply:
        """Send until there is a reply, or a fault that waiting will not fix."""
        began = time.monotonic()
        failures: list[float] = []
        slow_failures = 0
        backoff = self.retries.first_wait
        # On one machine, a call may have to wait for all the others.
        tokens = limit_of(body) * (self.concurrency if self._service.own_server else 1)
        seconds = self.retries.silent_seconds + tokens * self.retries.seconds_per_token
        while True:
            # `wasted` may wait for other calls to end, so it runs once the slot is free.
            with ExitStack() as afterwards, self._throttle.slot():
                sent_at = time.monotonic()
                try:
                    reply = read_reply(self._connect().send(body, seconds), body.get("temperature"))
                except Fault as fault:
                    slow = time.monotonic() - sent_at >= self.retries.slow_seconds
                    slow &= fault.kind is FaultKind.TRANSIENT
                    if fault.maybe_billed or slow:
                        afterwards.callback(wasted)
                    slow_failures += slow
                    if slow_failures >= self.retries.slow_attempts:
                        raise Fault(FaultKind.TIMED_OUT, fault.message) from None
                    wait = fault.retry_after or 0
                    if fault.kind is FaultKind.RATE_LIMIT:
                        self._slow_down(fault, began, sent_at)
                    elif fault.kind in (FaultKind.TRANSIENT, FaultKind.UNREACHABLE):
                        failures.append(sent_at)
                        self._raise_if_hopeless(fault, failures)
                    else:
                        raise
                    if fault.retry_after is None or fault.kind is FaultKind.RATE_LIMIT:
                        wait = max(wait, backoff * random.uniform(0.5, 1))
                else:
                    self._throttle.succeeded()
                    self._timeouts = 0
                    return reply
            self._throttle.sleep(wait)
            backoff = min(backoff * 2, self.retries.longest_wait)

    def _slow_down(self, fault: Fault, began: float, sent_at: float) -> None:
        pause = fault.retry_after or 0
        shut_out = time.monotonic() - max(began, self._throttle.last_success or began)
        if shut_out + pause > self.retries.rate_limit_seconds:
            raise fault
        self._throttle.rate_limited(sent_at, pause)

    def _raise_if_hopeless(self, fault: Fault, failures: list[float]) -> None:
        last_success = self._throttle.last_success
        never_reached = fault.kind is FaultKind.UNREACHABLE and last_success is None
        policy = self.retries
        if (fault.retry_after or 0) > policy.rate_limit_seconds:
            raise fault
        if len(failures) < (policy.attempts_if_never_reached if never_reached else policy.attempts):
            return
        if last_success is not None and last_success > failures[-2]:
            raise CallFailed(f"{self.spec} kept failing on this call ({_brief(fault)}).")
        raise fault

    def _give_up(self, fault: Fault) -> FalsetrustError:
        """The error to raise. One that dooms every call also ends those that wait."""
        said = f"({_brief(fault)})."
        key = self._service.key_variables[0]
        error: FalsetrustError
        self._timeouts += fault.kind is FaultKind.TIMED_OUT
        match fault.kind:
            case FaultKind.TIMED_OUT if self._timeouts < self.retries.timeouts_in_a_row:
                return CallFailed(
                    f"{self.spec} timed out {said}",
                    "It may have been billed, so it is not sent again until the next command.",
                )
            case FaultKind.TOO_LONG | FaultKind.BAD_REQUEST:
                return CallFailed(f"{self.spec} rejected the call {said}")
            case FaultKind.BAD_KEY:
                error = Stopped(
                    f"{self.address} did not accept the API key {said}", f"Check {key}, {_RESUME}"
                )
            case FaultKind.BLOCKED:
                error = Stopped(
                    f"{self.address} has blocked calls to {self.spec} {said}",
                    f"Wait for the block to lift or ask the provider for access, {_RESUME}",
                )
            case FaultKind.NOT_CHAT:
                error = InputError(
                    f"{self.spec} is not served through the Chat Completions API {said}",
                    "Choose another model. One that has only the Responses API can be reached "
                    "through a service that translates, such as openrouter:openai/NAME.",
                )
            case FaultKind.TOO_DEAR:
                error = Stopped(
                    f"No host serves {self.spec} at the price that the cost cap counts on {said}",
                    "Run the same command with a higher --price IN,OUT, in USD per million tokens.",
                )
            case FaultKind.QUOTA_SPENT:
                error = Stopped(
                    f"The quota or credit for {self.spec} is spent {said}",
                    f"Add credit or wait for the quota to renew, {_RESUME}",
                )
            case FaultKind.RATE_LIMIT:
                error = Stopped(
                    f"The rate limit of {self.spec} will not lift soon {said}", f"Wait, {_RESUME}"
                )
            case FaultKind.NOT_FOUND:
                error = InputError(
                    f"{self.address} does not serve the model {self._name!r} {said}",
                    "Check the model's name, that it has not been retired, and the base URL, "
                    "which usually ends in /v1.",
                )
            case FaultKind.REDIRECT:
                error = InputError(
                    f"{self.address} answered with a redirect, which is never followed {said}",
                    "Give the server's final address as the base URL.",
                )
            case _:
                error = Stopped(
                    f"{self.address} is not answering {said}",
                    f"Check the address and that the server is up, {_RESUME}",
                )
        self._throttle.halt(error)
        return error


def _brief(fault: Fault) -> str:
    return printable(" ".join(fault.message.split())[:400])
