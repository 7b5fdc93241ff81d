"""Paid calls to models: the cache, the budget, which server may have the key, threads, progress."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Protocol, TypeVar

from falsetrust.calls.endpoints import DEFAULT_MODEL as DEFAULT_MODEL
from falsetrust.calls.endpoints import CallLimits as CallLimits
from falsetrust.calls.endpoints import Endpoint as Endpoint
from falsetrust.calls.endpoints import ModelChoice as ModelChoice
from falsetrust.calls.endpoints import normalise_model as normalise_model
from falsetrust.calls.endpoints import open_endpoint as open_endpoint
from falsetrust.calls.endpoints import open_endpoints as open_endpoints
from falsetrust.calls.trust import remember_servers
from falsetrust.calls.waves import BatchCaller, FileCaller
from falsetrust.errors import CallFailed, Deferred, InputError, Stopped
from falsetrust.records import Reply, Request
from falsetrust.store import RunWriter
from falsetrust.store.batches import Ledger
from falsetrust.util.progress import Progress
from falsetrust.util.registry import Registry

T = TypeVar("T")
R = TypeVar("R")
RESUME = "Run the same command to resume."


class Caller(Protocol):
    """Makes every call of a command. Many threads use it at once."""

    failures: list[CallFailed]
    """Of the jobs that `run_all` could not finish."""

    @property
    def spent(self) -> float: ...

    def answer(self, model: str, request: Request, sample_id: str | None) -> tuple[str, Reply]:
        """The key and reply of the stored call, made first if need be and charged to `sample_id`.

        The request's token limit is for the answer alone. Raises Deferred if the call has to wait
        for a batch.
        """

    def ask(self, model: str, request: Request, sample_id: str | None = None) -> Reply:
        """The reply of `answer`."""

    def relay(
        self,
        model: str,
        key: str,
        request: Request,
        at_most: float,
        send: Callable[[Callable[[], None]], Reply],
        sample_id: str,
    ) -> Reply:
        """The reply stored under `key`, or else what `send` gets. It is charged its own `cost`.

        `send` calls its argument after each failed attempt that may have been billed.
        """

    def in_waves(self, work: Callable[[], object]) -> None:
        """Do `work`, and again after each batch, until none of its calls is deferred.

        All the calls inside share their waves. `run_all` outside it has waves of its own.
        """

    def run_all(
        self,
        jobs: Iterable[T],
        work: Callable[[T], object],
        models: Iterable[str],
        on_halt: Callable[[], object] = ...,
    ) -> None:
        """Work on as many jobs at once as `models` take. One that raises CallFailed is noted.

        Any other error, or Ctrl-C, closes the caller and calls `on_halt`.
        """

    def begin(self, stage: str, total: int) -> None:
        """Show a stage's progress, until it is complete."""

    def advance(self, stage: str) -> None: ...

    def close(self) -> None:
        """Send nothing more. Calls already sent are still stored when they return."""


CALLERS = Registry[Callable[[Mapping[str, Endpoint], RunWriter, float | None, Progress], Caller]](
    "caller", "falsetrust.callers", {"live": "falsetrust.calls.live:LiveCaller"}
)


@contextmanager
def open_caller(
    endpoints: Mapping[str, Endpoint],
    store: RunWriter,
    max_cost: float | None,
    progress: Progress,
    name: str = "live",
) -> Iterator[Caller]:
    make = CALLERS.get(name)
    batched = any(endpoint.batched for endpoint in endpoints.values())
    # A batch that is paid for is collected, even by a command that would send none.
    if batched or Ledger(store).is_owed_results():
        if name != "live":
            raise InputError(f"The caller {name} does not use batches.", "Leave one of them out.")
        in_files = any(endpoint.batch_files for endpoint in endpoints.values())
        make = FileCaller if in_files else BatchCaller
    with resumable(), closing(make(endpoints, store, max_cost, progress)) as caller:
        check_models(endpoints)
        yield caller


def for_each(items: Iterable[T], ask: Callable[[T], R]) -> list[R]:
    """`ask` of each item. If one has to wait for a batch, the others still join that batch."""
    answers, deferred = [], None
    for item in items:
        try:
            answers.append(ask(item))
        except Deferred as error:
            deferred = error
    if deferred:
        raise deferred
    return answers


def check_models(endpoints: Mapping[str, Endpoint]) -> None:
    """Find a missing key or local model before any other is called."""
    for endpoint in endpoints.values():
        if not endpoint.batch_files:
            endpoint.model.check()
    remember_servers(endpoints.values())


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise Stopped("Interrupted. All finished work is stored.", RESUME) from None
