"""Verification on a Dask cluster. Only tasks and code are sent, and no file system is shared."""

import asyncio
import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from typing import Any, TypeVar, cast
from uuid import uuid4

from distributed import Client, KilledWorker, get_worker

from falsetrust.errors import Closed, InputError, SetupError, Stopped
from falsetrust.kinds import VerifierSettings, kind_of
from falsetrust.kinds.verifier import Verifier
from falsetrust.records import Task
from falsetrust.verify.executor import LocalBackend

T = TypeVar("T")

_SECONDS_TO_ANSWER = 30
_LOOK_EVERY = 1
_MOST_LOSSES = 5
_INSTALL = "The scheduler and every worker need this version of falsetrust, with its dask extra."
_AGAIN = object()
_VERSION = version("falsetrust")

_log = logging.getLogger(__name__)
_backends: dict[str, LocalBackend | None] = {}
"""By session. None once it has ended, so that a late call starts nothing."""
_lock = threading.Lock()


@dataclass(frozen=True)
class ClientSession:
    settings: VerifierSettings
    name: str = field(default_factory=lambda: uuid4().hex)
    version: str = _VERSION


@dataclass(frozen=True)
class Refusal:
    """This worker cannot take the call, and has run nothing."""

    worker: str
    error: SetupError


@dataclass(frozen=True)
class Unable:
    """This worker lacks something that the task needs. Its answer stands if all of them do."""

    worker: str
    answer: object


def serve(
    session: ClientSession, method: Callable[..., object], task: Task, *arguments: str
) -> object:
    """The result of one call of the session's back end, or else a Refusal or Unable."""
    worker = get_worker()
    try:
        backend = _backend_of(session, worker.state.nthreads)
        reason = backend.call(Verifier.prepare, task)
        answer = backend.call(method, task, *arguments)
        return Unable(worker.address, answer) if reason else answer
    except SetupError as error:
        _log.warning("This worker verifies nothing: %s", error)
        return Refusal(worker.address, error)


def end_session(name: str) -> None:
    with _lock:
        backend, _backends[name] = _backends.get(name), None
    if backend:
        backend.close()


def _backend_of(session: ClientSession, threads: int) -> LocalBackend:
    if session.version != _VERSION:
        raise SetupError(
            f"It has falsetrust {_VERSION}, and the client has {session.version}.",
            "Install the same version on both.",
        )
    with _lock:
        if session.name not in _backends:
            _backends[session.name] = LocalBackend(replace(session.settings, workers=threads))
        if not (backend := _backends[session.name]):
            raise Closed
        return backend


class ClusterBackend:
    def __init__(self, address: str, settings: VerifierSettings) -> None:
        self._session = ClientSession(settings)
        self._client = _connect(address)
        self._refusals: defaultdict[str, dict[str, SetupError]] = defaultdict(dict)
        self._unable: defaultdict[str, set[str]] = defaultdict(set)
        self._changed = threading.Condition()
        self._calls = 0
        self._closed = False
        self.threads: int = sum(self._client.nthreads().values())
        if not self.threads:
            _log.warning("The cluster at %s has no worker yet. Verification will wait.", address)

    def close(self) -> None:
        with self._changed:
            was_closed, self._closed = self._closed, True
            self._changed.notify_all()
            # A thread that is inside the client when its loop stops would never return.
            self._changed.wait_for(lambda: not self._calls)
        if not was_closed:
            with self._client, suppress(OSError):
                if self._client.status == "running":
                    patience = {"on_error": "ignore", "callback_timeout": _SECONDS_TO_ANSWER}
                    self._client.run(end_session, self._session.name, **patience)

    def call(self, method: Callable[..., T], task: Task, *arguments: str) -> T:
        with self._changed:
            if self._closed:
                raise Closed
            self._calls += 1
        try:
            # A worker with no container engine can still take the kinds that need none.
            refusals = self._refusals[kind_of(task).name]
            call = partial(serve, self._session, method, task, *arguments)
            return cast(T, self._persist(call, refusals, self._unable[task.digest]))
        except (CancelledError, OSError) as error:
            raise Stopped(
                "The connection to the Dask scheduler was lost.", "Run the same command again."
            ) from error
        except ImportError as error:
            raise SetupError(f"The cluster cannot run falsetrust: {error}.", _INSTALL) from error
        finally:
            with self._changed:
                self._calls -= 1
                self._changed.notify_all()

    def _persist(
        self, call: Callable[[], object], refusals: dict[str, SetupError], unable: set[str]
    ) -> object:
        """Dask moves the call if its worker is lost. We move it if one refuses or shuts down."""
        losses = 0
        while losses < _MOST_LOSSES:
            try:
                answer = self._ask(call, self._willing(refusals, unable))
            except (KilledWorker, Closed):
                if self._closed:
                    raise
                losses += 1
                continue
            if isinstance(answer, Refusal):
                if refusals.setdefault(answer.worker, answer.error) is answer.error:
                    _log.warning("The worker %s is left out. %s", answer.worker, answer.error)
            elif isinstance(answer, Unable):
                unable.add(answer.worker)
                if not set(self._client.nthreads()).difference(refusals, unable):
                    return answer.answer
            elif answer is not _AGAIN:
                return answer
        raise Stopped("Every worker that took one sample was lost.", f"See their logs. {_INSTALL}")

    def _willing(self, refusals: dict[str, SetupError], unable: set[str]) -> set[str] | None:
        """The workers to choose from, or None for any."""
        if not refusals and not unable:
            return None
        workers = set(self._client.nthreads())
        if workers and workers <= refusals.keys():
            error = refusals[workers.pop()]
            raise SetupError(f"No worker of the cluster can verify. {error.problem}", error.fix)
        return workers.difference(refusals, unable) or workers.difference(refusals) or None

    def _ask(self, call: Callable[[], object], workers: set[str] | None) -> object:
        if self._client.status != "running":
            raise CancelledError
        future = self._client.submit(call, pure=False, workers=workers and list(workers))
        try:
            future.add_done_callback(self._wake)
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._closed or future.done(), _LOOK_EVERY)
                if self._closed:
                    raise Closed
                if future.done():
                    with suppress(TimeoutError):  # Its worker was lost with the result.
                        return future.result(_SECONDS_TO_ANSWER)
                if workers and workers.isdisjoint(self._client.nthreads()):
                    return _AGAIN
        finally:
            future.release()

    def _wake(self, _: object) -> None:
        with self._changed:
            self._changed.notify_all()


def _is_news(record: logging.LogRecord) -> bool:
    """Dask logs a long traceback when it is closed while looking for a lost scheduler."""
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)


def _connect(address: str) -> Any:
    logging.getLogger("distributed.client").addFilter(_is_news)
    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError("The scheduler's address is empty.", "Write it as tcp://HOST:8786.")
    try:
        return Client(address, set_as_default=False, name="falsetrust")  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise InputError(
            f"{address!r} is not a scheduler's address: {error}.", "Write it as tcp://HOST:8786."
        ) from error
    except (OSError, RuntimeError, TypeError) as error:
        raise SetupError(
            f"No Dask scheduler answers at {address}: {error}.",
            "Start one with `dask scheduler`, and give the address that it prints.",
        ) from error
