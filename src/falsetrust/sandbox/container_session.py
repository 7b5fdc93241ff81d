"""A container that runs as its image was made to, for several commands in turn.

Such images build and start servers as root, so the user and the writable system stay theirs.
"""

import re
import secrets
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from falsetrust.errors import SetupError
from falsetrust.records import Limits
from falsetrust.sandbox.container import Containers
from falsetrust.sandbox.container_engine import last_words
from falsetrust.sandbox.container_process import Container
from falsetrust.sandbox.container_usage import Shortage
from falsetrust.sandbox.job import Closed
from falsetrust.sandbox.watchdog import Capture

_MARKED = 'mark=$1; shift; ulimit -c 0; echo "$mark"; "$@" 2>&1; echo "$mark $?"'
_WRITE = 'mkdir -p "${1%/*}/" && cat >"$1" && wc -c <"$1"'


@dataclass(frozen=True)
class Step:
    exit_code: int | None
    """None if the command did not get to its end."""
    output: bytes
    """Both streams. Of more than the cap, the start and the end."""
    cut: bool
    exceeded: Literal["time", "memory"] | None


class Session:
    """Each method raises SetupError if the container has ended."""

    def __init__(self, container: Container) -> None:
        self._container = container

    def run(self, command: Sequence[str], limits: Limits) -> Step:
        """In the image's working folder, with its user and variables."""
        container, mark = self._container, secrets.token_hex(8).encode()
        kills = container.usage.kills
        marked = ["sh", "-c", _MARKED, "sh", mark.decode(), *command]
        with subprocess.Popen(
            [container.engine.program, "exec", container.name, *marked],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as client:
            assert client.stdout
            capture = Capture(client.stdout.fileno(), limits)
            try:
                in_time = container.follow([capture], limits, lambda: mark in capture.kept())
            finally:
                client.kill()
        kept = capture.kept()
        _, begun, output = kept.partition(mark + b"\n")
        if not begun or not container.look():
            raise self._failure(kept)
        if container.usage.kills and not container.usage.capped:
            raise Shortage
        endings = list(re.finditer(mark + rb" (\d{1,3})\n", output))
        return Step(
            int(endings[-1][1]) if endings and in_time else None,
            output[: endings[-1].start()] if endings else output,
            len(kept) >= limits.output_kb * 1024,
            "memory" if container.usage.kills > kills else None if in_time else "time",
        )

    def shell(self, script: str, *arguments: str, stdin: bytes = b"") -> bytes:
        """What a short script of our own prints, run as root."""
        container = self._container
        options = ["--interactive", "--user=0", container.name, "sh", "-c", script, "sh"]
        done = container.engine.ask("exec", *options, *arguments, stdin=stdin)
        if done.returncode:
            raise self._failure(done.stderr)
        return done.stdout

    def write(self, path: str, content: bytes) -> None:
        """In place, so that the file keeps its owner and mode, and `make` sees it as new."""
        if self.shell(_WRITE, path, stdin=content).strip() != b"%d" % len(content):
            raise SetupError(f"{path} did not reach the container whole.")

    def _failure(self, said: bytes) -> SetupError | Closed:
        if self._container.released:
            return Closed()
        return SetupError(f"The container has ended or cannot run a command: {last_words(said)}.")


@contextmanager
def open_session(
    sandbox: Containers, image: str, command: Sequence[str], limits: Limits, *, privileged: bool
) -> Iterator[Session]:
    """With no `command`, the image's own keeps it running."""
    options = [*sandbox.engine.confinement(limits), "--detach", "--add-host=sandbox:127.0.0.1"]
    options.append("--privileged" if privileged else "--security-opt=no-new-privileges")
    with sandbox.container() as container:
        pipes = container.start([*options, "--", image, *command])
        identifier, errors = (Capture(pipe, limits) for pipe in pipes)
        container.follow([identifier, errors], limits, lambda: False)
        if not identifier.kept().strip():
            raise SetupError(
                f"A container of {image} could not start: {last_words(errors.kept())}."
            )
        yield Session(container)
