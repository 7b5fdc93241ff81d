"""Verification on this machine, one blocking call at a time."""

from collections.abc import Callable
from typing import Protocol

from falsetrust.records import Image, Task, Verdict
from falsetrust.sandbox import Closed, Sandbox, open_sandbox
from falsetrust.sandbox.container import Containers
from falsetrust.verify.functions import FunctionVerifier
from falsetrust.verify.once import Once
from falsetrust.verify.patches.verifier import PatchVerifier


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
        from falsetrust.verify.images import ImageVerifier

        sandbox = Containers()
        self._opened.append(sandbox)
        return ImageVerifier(sandbox, self._allow_privileged)
