"""Every model call goes through here: looked up first, paid for once, stored before use."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from falsetrust.errors import Stopped
from falsetrust.records import Reply, Request, digest
from falsetrust.store import RunWriter
from falsetrust.study.budget import Budget
from falsetrust.study.endpoints import Endpoint


def call_key(model: str, request: Request) -> str:
    return digest(model, request)


class Ledger:
    def __init__(
        self, run: RunWriter, endpoints: Mapping[str, Endpoint], max_cost: float | None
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

    @property
    def spent(self) -> float:
        return self._budget.spent

    def ask(self, model: str, request: Request, sample_id: str | None = None) -> Reply:
        """The stored reply, or else a new one, whose cost goes to `sample_id`."""
        key = call_key(model, request)
        with self._alone_with(key):
            if (stored := self._run.reply(key)) is not None:
                return stored
            endpoint = self._endpoints[model]
            at_most = endpoint.price.at_most(request) if endpoint.price else 0.0
            with self._slots[model], self._budget.holding(at_most):
                if self._closed:
                    raise Stopped("The run is stopping.")
                reply = endpoint.model.complete(request, lambda: self._budget.write_off(at_most))
                cost = endpoint.price.of(request, reply) if endpoint.price else None
                self._budget.charge(cost or 0.0)
                self._run.put_call(key, model, request, reply, cost, sample_id)
            return reply

    def close(self) -> None:
        """Send nothing more. Calls already sent are still stored when they return."""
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
