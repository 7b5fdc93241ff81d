"""Verification that goes on in the background while model calls wait on the network."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from importlib.metadata import version

from falsetrust.records import Sample, Task, Verdict
from falsetrust.store import RunWriter
from falsetrust.verify.audit_cache import verifier_version
from falsetrust.verify.executor import Execution, Executor

_VERSION = version("falsetrust")


def provenance_of(task: Task, execution: Execution) -> dict[str, object]:
    """What makes a verdict on one of the task's samples."""
    return {
        "verifier": verifier_version(),
        "version": _VERSION,
        "sandbox": execution.sandbox or "default",
        "runtime": vars(task.runtime),
        "task": task.digest,
    }


class Verifier:
    """Stores each verdict as it arrives, and tells `on_verdict`."""

    def __init__(
        self,
        run: RunWriter,
        executor: Executor,
        execution: Execution,
        on_verdict: Callable[[], object],
    ) -> None:
        self._execution = execution
        self._run = run
        self._executor = executor
        self._on_verdict = on_verdict
        self._changed = threading.Condition()
        self._pending: set[str] = set()
        self._error: BaseException | None = None

    def start(self, task: Task, sample: Sample) -> None:
        """Verify the sample, unless it has a verdict that trouble of ours did not spoil."""
        if self._error:
            raise self._error
        stored = self._run.verdict(sample.sample_id)
        if stored and stored.status != "unverifiable":
            self._on_verdict()
            return
        with self._changed:
            self._pending.add(sample.sample_id)
        verdict = self._executor.submit_answers(task, sample.answers)
        verdict.add_done_callback(lambda done: self._store(task, sample.sample_id, done))

    def verdict(self, sample: Sample) -> Verdict | None:
        """Wait for the verdict on a sample that was started."""
        self._wait_until(lambda: sample.sample_id not in self._pending)
        return self._run.verdict(sample.sample_id)

    def finish(self) -> None:
        self._wait_until(lambda: not self._pending)

    def abandon(self, error: BaseException) -> None:
        """Store nothing more, and raise `error` in whoever waits."""
        with self._changed:
            self._error = self._error or error
            self._changed.notify_all()

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._error or condition())
            if self._error:
                raise self._error

    def _store(self, task: Task, sample_id: str, verdict: Future[Verdict]) -> None:
        if self._error:
            return
        try:
            self._run.put_verdict(sample_id, verdict.result(), provenance_of(task, self._execution))
            self._on_verdict()
        except Exception as error:
            self.abandon(error)
        with self._changed:
            self._pending.discard(sample_id)
            self._changed.notify_all()
