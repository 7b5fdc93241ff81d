"""What every sandbox is asked to do, and what it answers."""

import os
import random
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from falsetrust.records import Limits

SCRATCH = "/tmp"
WORK = f"{SCRATCH}/work"
"""The working folder. It shares the scratch folder's size cap."""

IMAGE_VARIABLE = "FALSETRUST_IMAGE"
"""Names the image that containers run ordinary tasks in."""

ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin",
    "HOME": SCRATCH,
    "LANG": "C.UTF-8",
    "TZ": "UTC",
}
"""All the variables that a command starts with, apart from its job's own."""


@dataclass(frozen=True)
class Mount:
    """A file or folder of this machine, shown read-only at `target`."""

    source: Path
    target: str


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    files: Mapping[str, bytes] = field(default_factory=dict)
    """A relative name is a writable file in the working folder, or an empty folder if it ends
    in /. An absolute name, outside the scratch folder, is a read-only file at that path."""
    mounts: Sequence[Mount] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    stdin: bytes = b""
    limits: Limits = field(default_factory=Limits)
    image: str = ""
    """For a sandbox that does not show this machine's programs. By default, one of Python."""


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    """128 + N after signal N."""
    stdout: bytes
    stderr: bytes
    """Of a stream longer than the output cap, the start and the end are kept."""
    exceeded: Literal["time", "memory"] | None = None
    contended: bool = True
    """False only if the command is known not to have been slowed by other work."""


class Sandbox(Protocol):
    """Runs commands in isolation. Its constructor takes no arguments."""

    def run(self, job: Job) -> Outcome:
        """Block until no process of the job is left. Called from many threads at once.

        Raises SetupError if the sandbox itself failed, and Closed after `close`.
        """

    def close(self) -> None:
        """End every running job now. Callable from any thread."""


class Forks(Protocol):
    """A warm program, which runs one isolated fork of itself at a time."""

    def run(self, files: Mapping[str, bytes], stdin: bytes) -> Outcome:
        """Raises SetupError if the warm program is gone."""

    def close(self) -> None: ...


@runtime_checkable
class ForkingSandbox(Sandbox, Protocol):
    def keep_warm(self, job: Job) -> Forks:
        """Start a Python program that calls `forking.serve`. Its limits apply to each fork.

        Raises SetupError if it does not get that far.
        """


def forking_source() -> bytes:
    """The module that a warm program needs, for its job's files."""
    return Path(__file__).with_name("forking.py").read_bytes()


class Cores:
    def __init__(self) -> None:
        allowed = list(os.sched_getaffinity(0))
        # Shuffled, so that several processes on one machine do not all start with core 0.
        self._jobs = dict.fromkeys(random.Random().sample(allowed, len(allowed)), 0)
        self._lock = threading.Lock()

    @contextmanager
    def lease(self, count: int) -> Iterator[list[int]]:
        """The least busy cores."""
        with self._lock:
            chosen = sorted(self._jobs, key=self._jobs.__getitem__)[:count]
            self._add(chosen, 1)
        try:
            yield chosen
        finally:
            with self._lock:
                self._add(chosen, -1)

    def _add(self, cores: list[int], jobs: int) -> None:
        for core in cores:
            self._jobs[core] += jobs
