"""A local model: calls from many threads wait in one queue for the thread that runs it."""

import atexit
import copy
import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property

from falsetrust.errors import (
    FalsetrustError,
    InputError,
    SetupError,
    Stopped,
    has_extra,
    require_extra,
)
from falsetrust.models.chat import Abilities, abilities_by_name
from falsetrust.models.local.checkpoint import Checkpoint, find_checkpoint, find_on_disk, first_line
from falsetrust.models.pricing import FREE
from falsetrust.records import Reply, Request

_BATCH_ROWS = 32
_EXIT_SECONDS = 10


class LocalModel:
    address = None
    price = FREE

    def __init__(self, spec: str, base_url: str | None, concurrency: int | None) -> None:
        if base_url:
            raise InputError(
                f"{spec} runs in this process, so it has no base URL.",
                "To reach a server, name the model openai:NAME.",
            )
        self.spec = spec
        self.concurrency = concurrency or _BATCH_ROWS
        self._name = spec.partition(":")[2]
        self._reasons = abilities_by_name(self._name).reasons
        self._changed = threading.Condition()
        self._queue: deque[tuple[Request, Future[Reply]]] = deque()
        self._unanswered: set[Future[Reply]] = set()
        self._halted: FalsetrustError | None = None
        self._thread: threading.Thread | None = None

    @property
    def abilities(self) -> Abilities:
        """The window is known once `check` has run, or the model is on disk."""
        checkpoint = find_on_disk(self._name) if has_extra("local") else None
        return Abilities(
            context_tokens=checkpoint.context_tokens if checkpoint else None, reasons=self._reasons
        )

    def check(self) -> None:
        self.checkpoint  # noqa: B018

    def complete(self, request: Request, wasted: Callable[[], None] = lambda: None) -> Reply:
        answer: Future[Reply] = Future()
        with self._changed:
            if self._halted:
                raise copy.copy(self._halted)
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name=self.spec, daemon=True)
                self._thread.start()
            self._queue.append((request, answer))
            self._unanswered.add(answer)
            self._changed.notify()
        return answer.result()

    def close(self) -> None:
        self._halt(Stopped(f"Calls to {self.spec} were stopped."))

    @cached_property
    def checkpoint(self) -> Checkpoint:
        require_extra("local", self.spec)
        return find_checkpoint(self._name)

    def _serve(self) -> None:
        # Read when torch loads. Threads that spin while they wait starve the sandbox and,
        # on a busy machine, each other.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        try:
            checkpoint = self.checkpoint
            from falsetrust.models.local.engine import Engine

            atexit.register(self._leave_torch)
            engine = Engine(checkpoint, self.concurrency, self._answer)
            while self._wait_for_work(engine.is_busy):
                if self._queue:
                    engine.submit(*self._queue.popleft())
                else:
                    engine.step()
        except FalsetrustError as error:
            self._halt(error)
        except Exception as error:  # Whatever it is, no caller may be left waiting.
            failure = SetupError(
                f"{self.spec} could not be run ({first_line(error)}).",
                "If memory ran out, lower --concurrency. A model that transformers cannot run "
                "here can be served by another program, and reached with --base-url.",
            )
            self._halt(failure)

    def _wait_for_work(self, is_busy: bool) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._halted or self._queue or is_busy)
            return not self._halted

    def _answer(self, answer: Future[Reply], result: Reply | FalsetrustError) -> None:
        with self._changed:
            if answer not in self._unanswered:
                return
            self._unanswered.remove(answer)
        if isinstance(result, Reply):
            self._reasons |= bool(result.reasoning)
            answer.set_result(result)
        else:
            answer.set_exception(result)

    def _halt(self, cause: FalsetrustError) -> None:
        with self._changed:
            self._halted = self._halted or cause
            for answer in list(self._unanswered):
                self._answer(answer, copy.copy(self._halted))
            self._changed.notify()

    def _leave_torch(self) -> None:
        # A thread that is inside torch when Python exits, if only to free tensors, aborts it.
        self.close()
        if self._thread:
            self._thread.join(_EXIT_SECONDS)
