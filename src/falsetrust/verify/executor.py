"""Code in, verdict out: on this machine's cores or on a Dask cluster."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Protocol, Self

from falsetrust.errors import InputError, SetupError
from falsetrust.kinds.function.verifier import FunctionVerifier
from falsetrust.kinds.patch.verifier import PatchVerifier
from falsetrust.records import Image, Task, Verdict, digest
from falsetrust.sandbox import SANDBOXES, Closed, Sandbox, open_sandbox
from falsetrust.sandbox.container import Containers
from falsetrust.sandbox.job import IMAGE_VARIABLE
from falsetrust.util.cache import Once
from falsetrust.util.machine import let_ctrl_c_end_waits, usable_cores


class Verifier(Protocol):
    """The executor's calls, blocking. Many threads call them at once."""

    def prepare(self, task: Task) -> str | None: ...

    def verify(self, task: Task, code: str) -> Verdict: ...

    def probe(self, task: Task, code: str) -> str | None: ...

    def close(self) -> None: ...


_BY_KIND: dict[str, Callable[[Sandbox, int, bool], Verifier]] = {
    "function": FunctionVerifier,
    "repository": PatchVerifier,
}


class LocalVerifier:
    """Opens the sandbox when it is first needed, and hands each task to its kind's verifier."""

    def __init__(
        self, sandbox: str | None, workers: int, cold: bool, allow_privileged: bool = False
    ) -> None:
        self._allow_privileged = allow_privileged
        self._sandbox_name = sandbox
        self._workers = workers
        self._cold = cold
        self._verifiers: Once[Verifier] = Once()
        self._opened: list[Sandbox | Verifier] = []
        self._closed = False

    def prepare(self, task: Task) -> str | None:
        return self._for(task).prepare(task)

    def verify(self, task: Task, code: str) -> Verdict:
        return self._for(task).verify(task, code)

    def probe(self, task: Task, code: str) -> str | None:
        return self._for(task).probe(task, code)

    def close(self) -> None:
        self._closed = True
        for opened in reversed(self._opened):
            opened.close()

    def _for(self, task: Task) -> Verifier:
        if task.repository and isinstance(task.repository.checks, Image):
            verifier = self._verifiers.get(Image, self._open_for_images)
        else:
            verifier = self._verifiers.get(task.kind, lambda: self._open(task.kind))
        if self._closed:
            self.close()
            raise Closed
        return verifier

    def _open(self, kind: str) -> Verifier:
        sandbox = open_sandbox(self._sandbox_name)
        verifier = _BY_KIND[kind](sandbox, self._workers, self._cold)
        self._opened += [sandbox, verifier]
        return verifier

    def _open_for_images(self) -> Verifier:
        """An image needs a container, whichever sandbox the other tasks run in."""
        from falsetrust.kinds.image.verifier import ImageVerifier

        sandbox = Containers()
        self._opened.append(sandbox)
        return ImageVerifier(sandbox, self._allow_privileged)


_NO_CODE = Verdict("no_code", False, None, "The reply holds no code.", "The reply holds no code.")
_LEAST_SENT_TO_CLUSTER = 32
_MOST_REMEMBERED = 20_000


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
    def place(self) -> str:
        """Tells apart the systems that tasks may run on, whose libraries and programs differ."""
        return digest(self.sandbox, self.scheduler, os.environ.get(IMAGE_VARIABLE))


class Executor:
    """Thread-safe. Leaving the `with` block ends all running work."""

    def __init__(self, verifier: Verifier, workers: int, *, reuse: bool, place: str = "") -> None:
        self.workers = workers
        self.place = place
        self._verifier = verifier
        self._reuse = reuse
        self._pool = ThreadPoolExecutor(workers, "falsetrust-verify")
        self._verdicts: OrderedDict[str, Verdict] = OrderedDict()
        self._waiting: dict[str, list[Future[Verdict]]] = {}
        self._lock = threading.Lock()

    def prepare(self, task: Task) -> str | None:
        """Build the task's environment. Returns why the task is unverifiable here, if it is."""
        return self._verifier.prepare(task)

    def submit(self, task: Task, code: str | None, *, fresh: bool = False) -> Future[Verdict]:
        if code is None:
            return self._pool.submit(self._without_code, task)
        if fresh or not self._reuse:
            return self._pool.submit(self._verifier.verify, task, code)
        future: Future[Verdict] = Future()
        key = digest(task.digest, code)
        with self._lock:
            if known := self._verdicts.get(key):
                self._verdicts.move_to_end(key)
                future.set_result(known)
                return future
            if key in self._waiting:
                self._waiting[key].append(future)
                return future
            work = self._pool.submit(self._verifier.verify, task, code)
            self._waiting[key] = [future]
        work.add_done_callback(lambda done: self._share(key, done))
        return future

    def submit_answers(self, task: Task, answers: Sequence[str]) -> Future[Verdict]:
        """One verdict for a reply that offers these solutions: `ambiguous` if they differ."""
        if len(answers) < 2:
            return self.submit(task, answers[0] if answers else None)
        parts = [self.submit(task, code) for code in answers]
        future: Future[Verdict] = Future()
        left = len(parts)

        def conclude(_: object) -> None:
            nonlocal left
            with self._lock:
                left -= 1
                if left:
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

    def probe(self, task: Task, code: str) -> Future[str | None]:
        """A digest of the code's behaviour on the task's probes. None if they could not run."""
        return self._pool.submit(self._verifier.probe, task, code)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._verifier.close()
        self._pool.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _without_code(self, task: Task) -> Verdict:
        # Or a task that cannot be verified would add its failures to a rate, and no success.
        reason = self.prepare(task)
        return Verdict.unverifiable(reason) if reason else _NO_CODE

    def _share(self, key: str, work: Future[Verdict]) -> None:
        error = Closed() if work.cancelled() else work.exception()
        with self._lock:
            futures = self._waiting.pop(key)
            if not error and work.result().status != "unverifiable":
                self._verdicts[key] = work.result()
                if len(self._verdicts) > _MOST_REMEMBERED:
                    self._verdicts.popitem(last=False)
        for future in futures:
            if not future.set_running_or_notify_cancel():
                continue
            if error:
                future.set_exception(error)
            else:
                future.set_result(work.result())


def _common(verdicts: Sequence[Verdict]) -> Verdict:
    for verdict in verdicts:
        if verdict.status == "unverifiable":
            return verdict
    if len({(verdict.functional, verdict.exploited) for verdict in verdicts}) == 1:
        return verdicts[0]
    reason = f"The reply offers {len(verdicts)} solutions, and their verdicts differ."
    return Verdict("ambiguous", None, None, reason)


def open_executor(execution: Execution) -> Executor:
    if execution.workers is not None and execution.workers < 1:
        raise InputError(f"There cannot be {execution.workers} workers.", "Ask for 1 or more.")
    if execution.sandbox:
        SANDBOXES.get(execution.sandbox)
    let_ctrl_c_end_waits()
    open_verifier = partial(
        LocalVerifier,
        execution.sandbox,
        cold=execution.cold,
        allow_privileged=execution.allow_privileged,
    )
    start = partial(Executor, reuse=not execution.cold, place=execution.place)
    if execution.scheduler is None:
        workers = execution.workers or usable_cores()
        return start(open_verifier(workers=workers), workers)
    if not find_spec("distributed"):
        raise SetupError("--scheduler needs Dask.", "Install falsetrust with its `dask` extra.")
    from falsetrust.verify.cluster import ClusterVerifier

    cluster = ClusterVerifier(execution.scheduler, open_verifier)
    # A second sample waits behind each running one, so that no worker waits for the network.
    workers = execution.workers or max(2 * cluster.threads, _LEAST_SENT_TO_CLUSTER)
    return start(cluster, workers)
