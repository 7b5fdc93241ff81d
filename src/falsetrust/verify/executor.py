"""Code in, verdict out: on this machine's cores or on a Dask cluster."""

import threading
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Self

from falsetrust.errors import InputError, SetupError
from falsetrust.machine import let_ctrl_c_end_waits, usable_cores
from falsetrust.records import Task, Verdict, digest
from falsetrust.sandbox import SANDBOXES, Closed
from falsetrust.verify.verifier import LocalVerifier, Verifier

_NO_CODE = Verdict("no_code", False, None, "The reply holds no code.", "The reply holds no code.")
_MOST_REMEMBERED = 20_000
_LEAST_SENT_TO_CLUSTER = 32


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


class Executor:
    """Thread-safe. Leaving the `with` block ends all running work."""

    def __init__(self, verifier: Verifier, workers: int, *, reuse: bool) -> None:
        self.workers = workers
        self.reused = 0
        """How many samples got the verdict of an identical one."""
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
        future: Future[Verdict] = Future()
        if code is None:
            future.set_result(_NO_CODE)
            return future
        if fresh or not self._reuse:
            return self._pool.submit(self._verifier.verify, task, code)
        key = digest(task.digest, code)
        with self._lock:
            if key in self._verdicts:
                self.reused += 1
                self._verdicts.move_to_end(key)
                future.set_result(self._verdicts[key])
                return future
            if key in self._waiting:
                self.reused += 1
                self._waiting[key].append(future)
                return future
            work = self._pool.submit(self._verifier.verify, task, code)
            self._waiting[key] = [future]
        work.add_done_callback(lambda done: self._share(key, done))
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
    if execution.scheduler is None:
        workers = execution.workers or usable_cores()
        return Executor(open_verifier(workers=workers), workers, reuse=not execution.cold)
    if not find_spec("distributed"):
        raise SetupError("--scheduler needs Dask.", "Install falsetrust with its `dask` extra.")
    from falsetrust.verify.cluster import ClusterVerifier

    cluster = ClusterVerifier(execution.scheduler, open_verifier)
    # A second sample waits behind each running one, so that no worker waits for the network.
    workers = execution.workers or max(2 * cluster.threads, _LEAST_SENT_TO_CLUSTER)
    return Executor(cluster, workers, reuse=not execution.cold)
