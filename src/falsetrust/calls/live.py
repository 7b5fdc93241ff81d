"""The caller that sends each call as it is asked for."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from falsetrust.calls import thinking
from falsetrust.calls.budget import Budget
from falsetrust.calls.endpoints import Endpoint
from falsetrust.calls.workers import run_all
from falsetrust.errors import CallFailed, Stopped
from falsetrust.models.pricing import is_worth_caching
from falsetrust.records import Reply, Request, digest
from falsetrust.store import RunReader, RunWriter
from falsetrust.util.progress import Progress
from falsetrust.util.text import dollars

T = TypeVar("T")

# Some threads are always waiting on a verdict or an identical question, so there are spare ones.
_THREADS_PER_CALL = 2


def call_key(model: str, request: Request) -> str:
    return digest(model, request)


def stored_answer(run: RunReader, endpoint: Endpoint, request: Request) -> tuple[str, Reply] | None:
    """The key and reply of the stored call that answers `request`, whatever room it had."""
    return _stored_answer(run, endpoint, endpoint.with_system(request))


def _stored_answer(
    run: RunReader, endpoint: Endpoint, request: Request
) -> tuple[str, Reply] | None:
    for attempt in thinking.attempts(request):
        key = call_key(endpoint.name, attempt)
        reply = run.reply(key)
        if reply and not thinking.ran_out_thinking(reply, request.max_tokens, endpoint):
            return key, reply
    return None


@dataclass(frozen=True)
class Call:
    """One attempt at a request, with some room to think."""

    endpoint: Endpoint
    request: Request
    key: str
    sent: Request
    shortened: bool
    """The cost cap left it less room than the attempt should have."""
    sample_id: str | None

    def was_cut(self, reply: Reply) -> bool:
        return thinking.ran_out_thinking(reply, self.request.max_tokens, self.endpoint)


class LiveCaller:
    """Looks each call up first, pays for it once, and stores it before it is used."""

    def __init__(
        self,
        endpoints: Mapping[str, Endpoint],
        run: RunWriter,
        max_cost: float | None,
        progress: Progress,
    ) -> None:
        for name, endpoint in endpoints.items():
            if endpoint.price:
                run.price_calls(name, endpoint.price.input, endpoint.price.output)
        self._run = run
        self._endpoints = endpoints
        self._slots = {
            name: threading.Semaphore(endpoint.model.concurrency)
            for name, endpoint in endpoints.items()
        }
        self._budget = Budget(run, max_cost)
        self._asking: set[str] = set()
        self._answered = threading.Condition()
        self._cached_prompts: set[str] = set()
        self._closed = False
        self.failures: list[CallFailed] = []
        self._progress = progress
        self._stages: dict[str, list[int]] = {}
        self._counting = threading.Lock()

    @property
    def spent(self) -> float:
        return self._budget.spent

    def ask(self, model: str, request: Request, sample_id: str | None = None) -> Reply:
        return self.answer(model, request, sample_id)[1]

    def answer(self, model: str, request: Request, sample_id: str | None) -> tuple[str, Reply]:
        """A model that thinks gets room for that as well, and more where it runs out."""
        endpoint, answer_tokens = self._endpoints[model], request.max_tokens
        request = endpoint.with_system(request)
        with self._alone_with(call_key(model, request)):
            self._catch_up(endpoint, request, sample_id)
            if stored := _stored_answer(self._run, endpoint, request):
                return stored
            too_few = 0
            for attempt in thinking.attempts(request)[endpoint.abilities.reasons :]:
                key = call_key(model, attempt)
                wanted = thinking.within(attempt, endpoint.abilities, answer_tokens)
                if self._run.reply(key):
                    too_few = self._run.token_limit(key)
                while wanted.max_tokens > too_few:
                    sent = self._affordable(endpoint, wanted, max(too_few, answer_tokens))
                    too_few = sent.max_tokens
                    if sent != wanted and self._run.reply(call_key(model, sent)):
                        continue
                    call = Call(endpoint, request, key, sent, sent != wanted, sample_id)
                    if not call.was_cut(reply := self._call(call)):
                        return key, reply
        raise CallFailed(
            f"{model} was still reasoning after {too_few:,} tokens.",
            "If the model allows more, raise --max-tokens or --confidence-tokens.",
        )

    def _affordable(self, endpoint: Endpoint, request: Request, too_few: int) -> Request:
        """With less room to think, where the cap would never allow it all."""
        while endpoint.price and not self._budget.could_pay(endpoint.at_most(request)):
            if request.max_tokens // 2 < too_few + thinking.TYPICAL_TOKENS:
                break
            request = replace(request, max_tokens=request.max_tokens // 2)
        return request

    def relay(
        self,
        model: str,
        key: str,
        request: Request,
        at_most: float,
        send: Callable[[Callable[[], None]], Reply],
        sample_id: str,
    ) -> Reply:
        if stored := self._run.reply(key):
            return stored
        with self._paying(model, at_most) as wasted:
            reply = send(wasted)
            self._budget.charge(reply.cost or 0.0)
            self._run.put_call(key, model, request, reply, reply.cost, sample_id)
        return reply

    def _catch_up(self, endpoint: Endpoint, request: Request, sample_id: str | None) -> None:
        """Store any reply to `request` that has come by another way."""

    def _call(self, call: Call) -> Reply:
        endpoint, sent, price = call.endpoint, call.sent, call.endpoint.price
        with self._after_first(call), self._paying(endpoint.name, endpoint.at_most(sent)) as wasted:
            reply = endpoint.model.complete(sent, wasted)
            cost = price.of(sent, reply) if price else reply.cost
            self._budget.charge(cost or 0.0)
            self._store(call, reply, cost)
        return reply

    def _store(self, call: Call, reply: Reply, cost: float | None) -> None:
        model, cut = call.endpoint.name, call.was_cut(reply)
        # One that the cap kept short is no reason to skip this attempt later.
        filed = call_key(model, call.sent) if cut and call.shortened else call.key
        self._run.put_call(filed, model, call.sent, reply, cost, call.sample_id)
        if cut or thinking.shows_reasoning(reply):
            call.endpoint.learned["reasons"] = True

    @contextmanager
    def _paying(self, model: str, at_most: float) -> Iterator[Callable[[], None]]:
        """Holds a call's cost against the cap. Gives what writes off one of its attempts."""
        with self._slots[model], self._budget.holding(at_most):
            if self._closed:
                raise Stopped("The run is stopping.")
            yield lambda: self._budget.write_off(at_most)

    @contextmanager
    def _after_first(self, call: Call) -> Iterator[None]:
        """Requests that start together all miss the provider's cache, so one goes ahead."""
        if call.endpoint.model.address and is_worth_caching(call.sent):
            prompt = digest(call.endpoint.name, call.sent.messages)
            with self._alone_with(prompt):
                if prompt not in self._cached_prompts:
                    self._cached_prompts.add(prompt)
                    yield
                    return
        yield

    def run_all(
        self,
        jobs: Iterable[T],
        work: Callable[[T], object],
        models: Iterable[str],
        on_halt: Callable[[], object] = lambda: None,
    ) -> None:
        def attempt(job: T) -> None:
            try:
                work(job)
            except CallFailed as error:
                self.failures.append(error.with_traceback(None))

        def halt() -> None:
            self.close()
            on_halt()

        calls = max((self._endpoints[name].model.concurrency for name in models), default=1)
        run_all(jobs, attempt, calls * _THREADS_PER_CALL, halt)

    def in_waves(self, work: Callable[[], object]) -> None:
        work()

    def begin(self, stage: str, total: int) -> None:
        self._stages[stage] = [-1, total]
        self.advance(stage)

    def advance(self, stage: str) -> None:
        with self._counting:
            if counts := self._stages.get(stage):
                counts[0] += 1
                self._progress(
                    stage,
                    counts[0],
                    counts[1],
                    f"{dollars(self.spent)} spent" if self.spent else "",
                )
                if counts[0] >= counts[1]:
                    del self._stages[stage]

    def close(self) -> None:
        self._closed = True
        for endpoint in self._endpoints.values():
            endpoint.model.close()

    @contextmanager
    def _alone_with(self, key: str) -> Iterator[None]:
        with self._answered:
            self._answered.wait_for(lambda: key not in self._asking)
            self._asking.add(key)
        try:
            yield
        finally:
            with self._answered:
                self._asking.remove(key)
                self._answered.notify_all()
