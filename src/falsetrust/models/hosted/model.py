"""A hosted model: calls that wait, retry and stop as each fault deserves."""

import json
import random
import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from falsetrust.errors import CallFailed, FalsetrustError, InputError, Stopped
from falsetrust.models.chat import (
    Abilities,
    BatchApi,
    Draft,
    Result,
    abilities_by_name,
    has_only_responses,
    is_served_by_openai,
)
from falsetrust.models.hosted.batches import BATCH_APIS
from falsetrust.models.hosted.dialects import CHAT, GENERATE_CONTENT, MESSAGES, RESPONSES, Dialect
from falsetrust.models.hosted.faults import Fault, FaultKind, read_fault, refuses_unnamed_parameter
from falsetrust.models.hosted.limits import Throttle, TokenLimits, Truncation
from falsetrust.models.hosted.parameters import (
    Body,
    Parameters,
    limit_of,
    messages_of,
    named_refusal,
    possible_refusals,
    with_extra,
)
from falsetrust.models.hosted.replies import read_reply
from falsetrust.models.hosted.services import find_service
from falsetrust.models.pricing import Price, is_worth_caching
from falsetrust.records import Reply, Request

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

    from falsetrust.models.hosted.transport import Transport

_RESUME = "then run the same command to resume."
_ROUTER_HEADROOM = 2
"""OpenRouter lists a model at about its cheapest host's price, and that host may be down."""
_CLAUDE_CACHE = Price(0, 0, cache_read=0.1, cache_write=1.25, writes_unasked=False)
"""The most that Anthropic charges for its five-minute cache."""
_TRY_AGAIN = (FaultKind.TRANSIENT, FaultKind.RATE_LIMIT)
_REJECTED = (FaultKind.BAD_REQUEST, FaultKind.TOO_LONG)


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
    batch_attempts: int = 5
    batch_attempts_if_rejected: int = 2


@dataclass(frozen=True)
class _Terms:
    """What a request concedes to the server."""

    limit: int
    left_out: frozenset[str] = frozenset()
    guesses: tuple[frozenset[str], ...] | None = None
    """What else to try without, for a server that names nothing."""


class HostedModel:
    retries = RetryPolicy()

    def __init__(self, spec: str, base_url: str | None, concurrency: int | None) -> None:
        self._provider, _, self._name = spec.partition(":")
        self._service = find_service(self._provider, base_url)
        self.spec = spec
        self.address = self._service.address
        self.concurrency = concurrency or self._service.concurrency
        self.tune(None, {})
        self._dialect = CHAT
        if self._provider == "anthropic":
            self._dialect = MESSAGES
        elif self._provider == "openai" and has_only_responses(self._name):
            self._dialect = RESPONSES
        self._batch_dialect = GENERATE_CONTENT if self._provider == "gemini" else self._dialect
        is_ollama = self._provider == "ollama"
        self._truncation = Truncation(spec, self._loaded_window if is_ollama else None)
        self._throttle = Throttle(self.concurrency)
        self._timeouts = 0
        self._recalled = frozenset[str]()
        """What the server refused in earlier batches."""
        self._connecting = threading.Lock()
        self._transport: Transport | None = None

    def tune(self, reasoning_effort: str | None, extra: Mapping[str, Any]) -> None:
        named = abilities_by_name(self._name, reasoning_effort)
        self._effort, self._extra = reasoning_effort, extra
        self._reasons = named.reasons
        self._parameters = Parameters(
            self._provider, self._service, self._name, named, reasoning_effort
        )
        self._limits = TokenLimits(named.output_tokens)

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
        if price and self._provider == "anthropic":
            price.cache_write, price.writes_unasked = _CLAUDE_CACHE.cache_write, False
        return price

    def charge_at(self, given: Price | None, capped: bool) -> Price | None:
        if given and (usual := self.price or self._makers_price()):
            given.cache_read, given.cache_write = usual.cache_read, usual.cache_write
            given.writes_unasked = usual.writes_unasked
        self.price = given or self.price
        if self.price and self._extra:
            self.price.extra_tokens = len(json.dumps(self._extra))
        if capped and self.price:
            # A copy, so that a bill past the bound raises the bound and not what hosts may ask.
            self._parameters.max_price = replace(self.price)
        return self.price

    def _makers_price(self) -> Price | None:
        """For its cache rates, which hold at any address that passes calls on."""
        if self._provider == "anthropic":
            return _CLAUDE_CACHE
        if not is_served_by_openai(self._name):
            return None
        from falsetrust.models.hosted.listings import find_listing, listed_price

        listing = find_listing("openai", self._name)
        return listed_price(listing) if listing else None

    @cached_property
    def _listing(self) -> "ModelInfo | None":
        if not self._service.catalogue:
            return None
        from falsetrust.models.hosted.listings import find_listing

        return find_listing(self._service.catalogue, self._name)

    def check(self) -> None:
        self._connect()

    def complete(self, request: Request, wasted: Callable[[], None] = lambda: None) -> Reply:
        """Send the request, then again without what the server refuses, or with a lower limit."""
        self._truncation.check_prompt(request)
        terms, reply = _Terms(self._limits.first(request)), None
        while reply is None:
            body = self._parameters.body(request, terms.limit, terms.left_out)
            try:
                reply = self._send_in_any_dialect(request, body, wasted)
            except Fault as fault:
                if not (reply := _reply_for(fault, body)):
                    if not (conceded := self._concede(fault, request, body, terms)):
                        raise self._give_up(fault) from None
                    terms = conceded
        return self._accept(request, body, terms.left_out, reply, wasted)

    def _concede(self, fault: Fault, request: Request, body: Body, terms: _Terms) -> _Terms | None:
        """The terms to try after `fault`. None if no others will help."""
        if fault.kind not in _REJECTED:
            return None
        if refuses_unnamed_parameter(fault):
            guesses = possible_refusals(body) if terms.guesses is None else terms.guesses
            if not guesses:
                raise self._give_up(Fault(FaultKind.NOT_FOUND, fault.message)) from None
            return replace(terms, left_out=guesses[0], guesses=tuple(guesses[1:]))
        if (refused := named_refusal(fault, body)) and refused not in terms.left_out:
            return replace(terms, left_out=terms.left_out | {refused})
        lower = self._limits.lower(fault, request, terms.limit)
        return replace(terms, limit=lower) if lower else None

    def _accept(
        self,
        request: Request,
        body: Body,
        left_out: frozenset[str],
        reply: Reply,
        wasted: Callable[[], None],
    ) -> Reply:
        if reply.finish != "filtered" or reply.input_tokens != 0:
            # Only now is it sure that these were the trouble.
            self._parameters.refused |= left_out
        sampling = with_extra(body, self._extra)
        reply = replace(reply, top_p=sampling.get("top_p"), top_k=sampling.get("top_k"))
        if self._provider == "anthropic":
            # It writes to its cache only when asked to, and then says so.
            reply = replace(reply, cache_write_tokens=reply.cache_write_tokens or 0)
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

    @property
    def has_batch_api(self) -> bool:
        # Extra fields are in the form of Gemini's compatible API, which its batches do not take.
        return self._provider in BATCH_APIS and not (self._provider == "gemini" and self._extra)

    def batch_api(self) -> BatchApi:
        api = BATCH_APIS[self._provider]
        return api(self._connect(), self._name, self._batch_dialect, self.retries, self._give_up)

    def draft(
        self, request: Request, failures: Sequence[tuple[Body, Result]], *, for_file: bool
    ) -> Draft:
        self._truncation.check_prompt(request)
        terms = _Terms(self._limits.first(request))
        if failures:
            terms = self._terms_after(request, failures)
        body = self._parameters.body(request, terms.limit, terms.left_out)
        left_out = terms.left_out | self._recalled
        body = self._parameters.for_batch(body, left_out, in_file=for_file)
        kept = {
            "sent": {name: value for name, value in body.items() if name != "messages"},
            "conceded": {
                "left_out": sorted(left_out),
                "window": self._limits.window,
                "output": self._limits.output,
            },
        }
        if for_file:
            return Draft(self.file_body(request, kept), kept)
        return Draft(self._wire(self._batch_dialect, request, body), kept)

    def file_body(self, request: Request, terms: Body) -> Body:
        return self._wire(CHAT, request, terms["sent"] | {"messages": messages_of(request)})

    def _terms_after(self, request: Request, failures: Sequence[tuple[Body, Result]]) -> _Terms:
        last, result = failures[-1]
        terms = _Terms(limit_of(last["sent"]), frozenset(last["conceded"]["left_out"]))
        fault = read_fault(result.status, result.text, {})
        if conceded := self._concede(fault, request, last["sent"], terms):
            return conceded
        policy, alike = self.retries, sum(each["sent"] == last["sent"] for each, _ in failures)
        if fault.kind in _TRY_AGAIN and alike >= policy.batch_attempts:
            raise CallFailed(f"{self.spec} kept failing on this call ({fault.brief}).")
        once_more = fault.kind in _REJECTED and alike < policy.batch_attempts_if_rejected
        if fault.kind in _TRY_AGAIN or (once_more and not self._refuses_variant(fault)):
            return terms
        raise self._give_up(fault)

    def read_result(
        self, request: Request, terms: Body, result: Result, wasted: Callable[[], None]
    ) -> Reply | None:
        body = terms["sent"]
        try:
            if result.status != 200:
                raise read_fault(result.status, result.text, {})
            reply = read_reply(result.text, body.get("temperature"), self._batch_dialect.completion)
        except Fault as fault:
            if not (answer := _reply_for(fault, body)):
                if fault.maybe_billed:
                    wasted()
                return None
            reply = answer
        self.recall(terms)
        return self._accept(request, body, frozenset(), replace(reply, batched=True), wasted)

    def recall(self, terms: Body) -> None:
        conceded, limits = terms["conceded"], self._limits
        self._recalled |= frozenset(conceded["left_out"])
        self._parameters.refused |= self._recalled
        limits.window = limits.window or conceded["window"]
        limits.output = min(filter(None, (limits.output, conceded["output"])), default=None)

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

    def _send_in_any_dialect(
        self, request: Request, body: Body, wasted: Callable[[], None]
    ) -> Reply:
        """A proxy may speak only Chat Completions, and a new model may have only Responses."""
        usual = self._dialect
        try:
            return self._send_with_retries(usual, request, body, wasted)
        except Fault as fault:
            no_route = fault.kind in (FaultKind.NOT_FOUND, FaultKind.BAD_KEY)
            if usual is not CHAT and no_route and not self._service.catalogue:
                other = CHAT
            elif usual is CHAT and fault.kind is FaultKind.NOT_CHAT and self._provider == "openai":
                other = RESPONSES
            else:
                raise
            first = fault
        try:
            reply = self._send_with_retries(other, request, body, wasted)
        except Fault as fault:
            raise (first if fault.kind is FaultKind.NOT_FOUND else fault) from None
        self._dialect = other
        return reply

    def _wire(self, dialect: Dialect, request: Request, body: Body) -> Body:
        wire = with_extra(dialect.request(body), self._extra)
        return dialect.cached(wire) if is_worth_caching(request) else wire

    def _send_with_retries(
        self, dialect: Dialect, request: Request, body: Body, wasted: Callable[[], None]
    ) -> Reply:
        """Send until there is a reply, or a fault that waiting will not fix."""
        wire, began = self._wire(dialect, request, body), time.monotonic()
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
                    text = self._connect().send(dialect, wire, seconds)
                    reply = read_reply(text, body.get("temperature"), dialect.completion)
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
            raise CallFailed(f"{self.spec} kept failing on this call ({fault.brief}).")
        raise fault

    def _give_up(self, fault: Fault) -> FalsetrustError:
        """The error to raise. One that dooms every call also ends those that wait."""
        said = f"({fault.brief})."
        key = self._service.key_variables[0]
        error: FalsetrustError
        self._timeouts += fault.kind is FaultKind.TIMED_OUT
        match fault.kind:
            case FaultKind.TIMED_OUT if self._timeouts < self.retries.timeouts_in_a_row:
                return CallFailed(
                    f"{self.spec} timed out {said}",
                    "It may have been billed, so it is not sent again until the next command.",
                )
            case FaultKind.BAD_REQUEST if self._refuses_variant(fault):
                error = InputError(
                    f"{self.spec} does not take this reasoning effort or extra field {said}",
                    "Change --reasoning-effort or --extra, or their keys in the study file.",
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
                    "A model that has only the Responses API needs a server that has it, "
                    "and cannot go through --batch-files.",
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

    def _refuses_variant(self, fault: Fault) -> bool:
        names = [*self._extra, *(("effort", "reasoning", "thinking") if self._effort else ())]
        words = "|".join(re.escape(name.lower()) for name in names)
        return bool(names and re.search(rf"(?<![a-z])({words})(?![a-z])", fault.complaint))


def _reply_for(fault: Fault, body: Body) -> Reply | None:
    """Some errors are the model's answer."""
    temperature = body.get("temperature")
    if fault.kind is FaultKind.FILTERED:
        return Reply("", "filtered", input_tokens=0, output_tokens=0, temperature=temperature)
    # With no counts it is charged in full, as it may well have been billed.
    spent = fault.kind is FaultKind.LIMIT_SPENT
    return Reply("", "length", temperature=temperature) if spent else None
