"""The caller that sends each call as it is asked for."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from falsetrust.calls import thinking
from falsetrust.calls.budget import Budget
from falsetrust.calls.endpoints import Endpoint
from falsetrust.calls.workers import run_all
from falsetrust.errors import CallFailed, Stopped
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
    for attempt in thinking.attempts(request):
        key = call_key(endpoint.name, attempt)
        reply = run.reply(key)
        if reply and not thinking.ran_out_thinking(reply, request.max_tokens, endpoint):
            return key, reply
    return None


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
        with self._alone_with(call_key(model, request)):
            if stored := stored_answer(self._run, endpoint, request):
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
                    with self._calling(endpoint, sent) as (reply, cost):
                        cut = thinking.ran_out_thinking(reply, answer_tokens, endpoint)
                        # One that the cap kept short is no reason to skip this attempt later.
                        filed = call_key(model, sent) if cut and sent != wanted else key
                        self._run.put_call(filed, model, sent, reply, cost, sample_id)
                    if cut or thinking.shows_reasoning(reply):
                        endpoint.learned["reasons"] = True
                    if not cut:
                        return key, reply
        raise CallFailed(
            f"{model} was still reasoning after {too_few:,} tokens.",
            "If the model allows more, raise --max-tokens or --confidence-tokens.",
        )

    def _affordable(self, endpoint: Endpoint, request: Request, too_few: int) -> Request:
        """With less room to think, where the cap would never allow it all."""
        while endpoint.price and not self._budget.could_pay(endpoint.price.at_most(request)):
            if request.max_tokens // 2 < too_few + thinking.TYPICAL_TOKENS:
                break
            request = replace(request, max_tokens=request.max_tokens // 2)
        return request

    @contextmanager
    def _calling(
        self, endpoint: Endpoint, request: Request
    ) -> Iterator[tuple[Reply, float | None]]:
        """A reply and its cost, which stays held against the cap until the block has stored it."""
        at_most = endpoint.price.at_most(request) if endpoint.price else 0.0
        with self._slots[endpoint.name], self._budget.holding(at_most):
            if self._closed:
                raise Stopped("The run is stopping.")
            reply = endpoint.model.complete(request, lambda: self._budget.write_off(at_most))
            cost = endpoint.price.of(request, reply) if endpoint.price else reply.cost
            self._budget.charge(cost or 0.0)
            yield reply, cost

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
