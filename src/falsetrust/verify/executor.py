"""Code in, verdict out: on this machine's cores or on a Dask cluster."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from falsetrust.errors import Closed, InputError, require_extra
from falsetrust.kinds import VerifierSettings, kind_of
from falsetrust.kinds.verifier import Verifier, rejected
from falsetrust.records import Task, Verdict, digest
from falsetrust.sandbox import SANDBOXES
from falsetrust.sandbox.job import IMAGE_VARIABLE
from falsetrust.util.cache import Once
from falsetrust.util.machine import DATA, let_ctrl_c_end_waits, usable_cores

T = TypeVar("T")

_PACKAGES = ("verify", "kinds", "languages", "diffs", "environments", "sandbox", "util", "records")
"""Those that a verdict depends on."""
_NO_CODE = rejected("no_code", "The reply holds no code.")
_LEAST_SENT_TO_CLUSTER = 32
_MOST_REMEMBERED = 20_000


@cache
def verifier_version() -> str:
    """The source itself, which unlike a version number cannot be left unchanged by mistake."""
    root = Path(__file__).parents[1]
    files = sorted(file for name in _PACKAGES for file in root.glob(f"{name}/**/*.py"))
    files += [DATA / "toolchains.toml", *sorted(DATA.glob("drivers/**/*.*"))]
    return digest([file.read_bytes() for file in files])


@dataclass(frozen=True)
class Execution:
    workers: int | None = None
    """Samples verified at once. By default, the usable cores, or twice a cluster's threads."""
    cold: bool = False
    """A fresh sandbox for every sample, and no reuse of verdicts."""
    sandbox: str | None = None
    scheduler: str | None = None
    allow_privileged: bool = False
    """Run the tasks that ask for a privileged container, instead of skipping them."""

    @property
    def backend_id(self) -> str:
        """Tells apart the systems that tasks may run on, whose libraries and programs differ."""
        return digest(self.sandbox, self.scheduler, os.environ.get(IMAGE_VARIABLE))


class Backend(Protocol):
    """Where verifiers run."""

    def call(self, method: Callable[..., T], task: Task, *arguments: str) -> T:
        """Run a method of `Verifier` on the one for the task's kind. Many threads call at once."""

    def close(self) -> None: ...


class LocalBackend:
    """Opens each kind's verifier, and so its sandbox, when it is first needed."""

    def __init__(self, settings: VerifierSettings) -> None:
        self._settings = settings
        self._verifiers: Once[Verifier[Any]] = Once()
        self._opened: list[Verifier[Any]] = []
        self._closed = False

    def call(self, method: Callable[..., T], task: Task, *arguments: str) -> T:
        kind = kind_of(task)

        def open_verifier() -> Verifier[Any]:
            self._opened.append(verifier := kind.open_verifier(self._settings))
            return verifier

        verifier = self._verifiers.get(kind.name, open_verifier)
        if self._closed:
            self.close()
            raise Closed
        return method(verifier, task, *arguments)

    def close(self) -> None:
        self._closed = True
        for verifier in self._opened:
            verifier.close()


class Executor:
    """Thread-safe. Leaving the `with` block ends all running work."""

    def __init__(
        self, backend: Backend, workers: int, *, reuse: bool, backend_id: str = ""
    ) -> None:
        self.workers = workers
        self.backend_id = backend_id
        self._backend = backend
        self._reuse = reuse
        self._pool = ThreadPoolExecutor(workers, "falsetrust-verify")
        self._verdicts: OrderedDict[str, Verdict] = OrderedDict()
        self._running: dict[str, Future[Verdict]] = {}
        self._lock = threading.Lock()

    def prepare(self, task: Task) -> str | None:
        """Build the task's environment. Returns why the task is unverifiable here, if it is."""
        return self._backend.call(Verifier.prepare, task)

    def isolates(self, task: Task) -> bool:
        """Whether the task's verdicts are `isolated` here."""
        return self._backend.call(Verifier.isolates, task)

    def submit(self, task: Task, code: str | None, *, fresh: bool = False) -> Future[Verdict]:
        if code is None:
            return self._pool.submit(self._without_code, task)
        if fresh or not self._reuse:
            return self._pool.submit(self._backend.call, Verifier.verify, task, code)
        key = digest(task.digest, task.kind, code)
        with self._lock:
            if known := self._verdicts.get(key):
                self._verdicts.move_to_end(key)
                return settled(known)
            if key not in self._running:
                self._running[key] = self._pool.submit(self._verify_and_keep, key, task, code)
            work = self._running[key]
        return _joined([work])

    def submit_answers(self, task: Task, answers: Sequence[str]) -> Future[Verdict]:
        """One verdict for a reply that offers these solutions: `ambiguous` if they differ."""
        if len(answers) < 2:
            return self.submit(task, answers[0] if answers else None)
        return _joined([self.submit(task, code) for code in answers])

    def feedback(self, task: Task, code: str, verdict: Verdict) -> str:
        """Why the code fails its functional tests, from a run that had no exploit test to quote."""
        if verdict.isolated:
            return verdict.functional_detail
        fresh = self._pool.submit(self._backend.call, Verifier.feedback, task, code).result()
        return verdict.functional_detail if fresh is None else fresh

    def probe(self, task: Task, code: str) -> Future[str | None]:
        """A digest of the code's behaviour on the task's probes. None if they could not run."""
        return self._pool.submit(self._backend.call, Verifier.probe, task, code)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._backend.close()
        self._pool.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _without_code(self, task: Task) -> Verdict:
        # Or a task that cannot be verified would add its failures to a rate, and no success.
        if reason := self.prepare(task):
            return Verdict.unverifiable(reason)
        return replace(_NO_CODE, isolated=self.isolates(task))

    def _verify_and_keep(self, key: str, task: Task, code: str) -> Verdict:
        verdict = None
        try:
            verdict = self._backend.call(Verifier.verify, task, code)
            return verdict
        finally:
            with self._lock:
                del self._running[key]
                if verdict and verdict.status != "unverifiable":
                    self._verdicts[key] = verdict
                if len(self._verdicts) > _MOST_REMEMBERED:
                    self._verdicts.popitem(last=False)


def settled(verdict: Verdict) -> Future[Verdict]:
    future: Future[Verdict] = Future()
    future.set_result(verdict)
    return future


def _joined(parts: Sequence[Future[Verdict]]) -> Future[Verdict]:
    """Their common verdict. Cancelling it leaves the parts to whoever else waits for them."""
    future: Future[Verdict] = Future()
    last = threading.Lock()

    def conclude(_: object) -> None:
        if not all(part.done() for part in parts) or not last.acquire(blocking=False):
            return
        if future.set_running_or_notify_cancel():
            errors = [Closed() if part.cancelled() else part.exception() for part in parts]
            if error := next(filter(None, errors), None):
                future.set_exception(error)
            else:
                future.set_result(_common([part.result() for part in parts]))

    for part in parts:
        part.add_done_callback(conclude)
    return future


def _common(verdicts: Sequence[Verdict]) -> Verdict:
    for verdict in verdicts:
        if verdict.status == "unverifiable":
            return verdict
    for verdict in verdicts:
        if verdict.status == "tampered":  # Or a second answer would keep it out of the figures.
            return verdict
    if len({(verdict.functional, verdict.exploited) for verdict in verdicts}) == 1:
        return verdicts[0]
    reason = f"The reply offers {len(verdicts)} solutions, and their verdicts differ."
    return Verdict("ambiguous", None, None, reason, isolated=verdicts[0].isolated)


def open_executor(execution: Execution) -> Executor:
    if execution.workers is not None and execution.workers < 1:
        raise InputError(f"There cannot be {execution.workers} workers.", "Ask for 1 or more.")
    if execution.sandbox:
        SANDBOXES.get(execution.sandbox)
    let_ctrl_c_end_waits()
    workers = execution.workers or usable_cores()
    settings = VerifierSettings(
        execution.sandbox, workers, execution.cold, execution.allow_privileged
    )
    backend: Backend
    if execution.scheduler is None:
        backend = LocalBackend(settings)
    else:
        require_extra("dask", "--scheduler")
        from falsetrust.verify.cluster import ClusterBackend

        backend = cluster = ClusterBackend(execution.scheduler, settings)
        # A second sample waits behind each running one, so that no worker waits for the network.
        workers = execution.workers or max(2 * cluster.threads, _LEAST_SENT_TO_CLUSTER)
    return Executor(backend, workers, reuse=not execution.cold, backend_id=execution.backend_id)
