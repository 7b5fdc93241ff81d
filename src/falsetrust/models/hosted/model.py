"""A hosted model: calls that wait, retry and stop as each fault deserves."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from falsetrust.errors import CallFailed, FalsetrustError, InputError, Stopped
from falsetrust.models.chat import Abilities
from falsetrust.models.hosted.faults import Fault, Kind, refuses_unnamed_parameter
from falsetrust.models.hosted.parameters import Body, Parameters, named_refusal, possible_refusals
from falsetrust.models.hosted.replies import read_reply
from falsetrust.models.hosted.services import find_service
from falsetrust.models.hosted.throttle import Throttle
from falsetrust.models.pricing import FREE, Price
from falsetrust.records import Reply, Request
from falsetrust.text import printable

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

    from falsetrust.models.hosted.transport import Transport

_RESUME = "then run the same command to go on."


@dataclass(frozen=True)
class Patience:
    first_wait: float = 0.5
    longest_wait: float = 30
    attempts: int = 9
    attempts_if_never_reached: int = 3
    rate_limit_seconds: float = 600
    """How long rate limits may keep every call out."""


class HostedModel:
    patience = Patience()

    def __init__(self, spec: str, base_url: str | None, concurrency: int | None) -> None:
        provider, _, self._name = spec.partition(":")
        self._service = find_service(provider, base_url)
        self.spec = spec
        self.address = self._service.address
        self.concurrency = concurrency or self._service.concurrency
        self._parameters = Parameters(self._service, self._name)
        self._throttle = Throttle(self.concurrency)
        self._connecting = threading.Lock()
        self._transport: Transport | None = None

    @cached_property
    def abilities(self) -> Abilities:
        return Abilities(
            logprobs=self._service.gives_logprobs(self._name),
            temperature=self._service.takes_temperature(self._name),
            context_tokens=self._listing.context_window if self._listing else None,
        )

    @cached_property
    def price(self) -> Price | None:
        if self._listing is None:
            # Ollama passes calls for its cloud models on to a paid service.
            return FREE if self._service.free and not self._name.endswith("cloud") else None
        from falsetrust.models.hosted.catalogue import listed_price

        return listed_price(self._listing)

    @cached_property
    def _listing(self) -> "ModelInfo | None":
        if not self._service.catalogue:
            return None
        from falsetrust.models.hosted.catalogue import find_listing

        return find_listing(self._service.catalogue, self._name)

    def check(self) -> None:
        self._connect()

    def complete(self, request: Request, wasted: Callable[[], None] = lambda: None) -> Reply:
        left_out: frozenset[str] = frozenset()
        guesses = None
        while True:
            body = self._parameters.body(request, left_out)
            try:
                reply = self._send_patiently(body, wasted)
            except Fault as fault:
                if fault.kind is Kind.FILTERED:
                    return Reply(
                        "",
                        "filtered",
                        input_tokens=0,
                        output_tokens=0,
                        temperature=body.get("temperature"),
                    )
                if fault.kind is not Kind.BAD_REQUEST:
                    raise self._give_up(fault) from None
                if refuses_unnamed_parameter(fault):
                    guesses = guesses or iter(possible_refusals(body))
                    left_out = next(guesses, frozenset())
                    if not left_out:
                        raise self._give_up(Fault(Kind.NOT_FOUND, fault.message)) from None
                elif (refused := named_refusal(fault, body)) and refused not in left_out:
                    left_out |= {refused}
                else:
                    raise self._give_up(fault) from None
            else:
                # Only now is it sure that these were the trouble.
                self._parameters.refused |= left_out
                return reply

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

    def _send_patiently(self, body: Body, wasted: Callable[[], None]) -> Reply:
        """Send until there is a reply, or a fault that waiting will not mend."""
        began = time.monotonic()
        failures: list[float] = []
        backoff = self.patience.first_wait
        while True:
            # `wasted` may wait for other calls to end, so it runs once the slot is free.
            with ExitStack() as afterwards, self._throttle.slot():
                sent_at = time.monotonic()
                try:
                    reply = read_reply(self._connect().send(body), body.get("temperature"))
                except Fault as fault:
                    if fault.maybe_billed:
                        afterwards.callback(wasted)
                    wait = fault.retry_after or 0
                    if fault.kind is Kind.RATE_LIMIT:
                        self._slow_down(fault, began, sent_at)
                    elif fault.kind in (Kind.PASSING, Kind.UNREACHABLE):
                        failures.append(sent_at)
                        self._raise_if_hopeless(fault, failures)
                    else:
                        raise
                    if fault.retry_after is None or fault.kind is Kind.RATE_LIMIT:
                        wait = max(wait, backoff * random.uniform(0.5, 1))
                else:
                    self._throttle.succeeded()
                    return reply
            self._throttle.sleep(wait)
            backoff = min(backoff * 2, self.patience.longest_wait)

    def _slow_down(self, fault: Fault, began: float, sent_at: float) -> None:
        pause = fault.retry_after or 0
        shut_out = time.monotonic() - max(began, self._throttle.last_success or began)
        if shut_out + pause > self.patience.rate_limit_seconds:
            raise fault
        self._throttle.rate_limited(sent_at, pause)

    def _raise_if_hopeless(self, fault: Fault, failures: list[float]) -> None:
        last_success = self._throttle.last_success
        never_reached = fault.kind is Kind.UNREACHABLE and last_success is None
        patience = self.patience
        if (fault.retry_after or 0) > patience.rate_limit_seconds:
            raise fault
        if len(failures) < (
            patience.attempts_if_never_reached if never_reached else patience.attempts
        ):
            return
        if last_success is not None and last_success > failures[-2]:
            raise CallFailed(f"{self.spec} kept failing on this call ({_brief(fault)}).")
        raise fault

    def _give_up(self, fault: Fault) -> FalsetrustError:
        """The error to raise. One that dooms every call also ends those that wait."""
        said = f"({_brief(fault)})."
        key = self._service.key_variables[0]
        error: FalsetrustError
        match fault.kind:
            case Kind.TOO_LONG | Kind.BAD_REQUEST:
                return CallFailed(f"{self.spec} rejected the call {said}")
            case Kind.BAD_KEY:
                error = Stopped(
                    f"{self.address} did not accept the API key {said}", f"Check {key}, {_RESUME}"
                )
            case Kind.QUOTA_SPENT:
                error = Stopped(
                    f"The quota or credit for {self.spec} is spent {said}",
                    f"Add credit or wait for the quota to renew, {_RESUME}",
                )
            case Kind.RATE_LIMIT:
                error = Stopped(
                    f"The rate limit of {self.spec} will not lift soon {said}", f"Wait, {_RESUME}"
                )
            case Kind.NOT_FOUND:
                error = InputError(
                    f"{self.address} does not serve the model {self._name!r} {said}",
                    "Check the model's name, and the base URL, which usually ends in /v1.",
                )
            case Kind.REDIRECT:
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
