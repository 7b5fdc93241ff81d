"""What every sandbox is asked to do, what it answers, and how its output is read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal, Protocol, runtime_checkable

from falsetrust.errors import InputError
from falsetrust.records import Limits

MB = 1024 * 1024
SCRATCH = "/tmp"
WORK = f"{SCRATCH}/work"
"""The working folder. It shares the scratch folder's size cap."""

FORKING = Path(__file__).with_name("forking.py")
"""The module that a warm program needs, for its job's files."""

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
    stays: bool = False
    """A fork is waiting for the next job of its series."""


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

    def run(
        self, files: Mapping[str, bytes], stdin: bytes, series: str = "", anew: bool = False
    ) -> Outcome:
        """Raises SetupError if the warm program is gone.

        A fork may `forking.stay` for the next job, if that names the same `series` and is not
        to start `anew`.
        """

    def close(self) -> None: ...


@runtime_checkable
class ForkingSandbox(Sandbox, Protocol):
    def keep_warm(self, job: Job) -> Forks:
        """Start a Python program that calls `forking.serve`. Its limits apply to each fork.

        Raises SetupError if it does not get that far.
        """


def place_of(name: str) -> str:
    if ".." in name and ".." in PurePosixPath(name).parts:
        raise InputError(f"The file name {name!r} leads out of the working folder.", "Rename it.")
    return os.path.join(WORK, name)


class Capture:
    """The start and the end of what comes through a pipe."""

    def __init__(self, pipe: int, limits: Limits) -> None:
        os.set_blocking(pipe, False)
        self.pipe = pipe
        self._half = limits.output_kb * 512
        self._kept = bytearray()

    def read(self) -> bool:
        """Take what is waiting. False if that was nothing."""
        try:
            chunk = os.read(self.pipe, 65536)
        except BlockingIOError:
            return False
        self._kept += chunk
        if len(self._kept) > 4 * self._half:
            del self._kept[self._half : -self._half]
        return bool(chunk)

    def finish(self) -> bytes:
        while self.read():
            pass
        return self.kept()

    def kept(self) -> bytes:
        del self._kept[self._half : -self._half]
        return bytes(self._kept)
