"""The sandbox for machines without bubblewrap, and for tasks that come as images."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from falsetrust.errors import Closed, SetupError
from falsetrust.records import Limits
from falsetrust.sandbox.container.engine import (
    COUNT_KILLS,
    Container,
    Shortage,
    error_tail,
    find_engine,
    read_only_mount,
)
from falsetrust.sandbox.job import (
    ENVIRONMENT,
    IMAGE_VARIABLE,
    MB,
    SCRATCH,
    WORK,
    Capture,
    Job,
    Outcome,
    place_of,
)
from falsetrust.util.machine import cache_folder

_PYTHON_IMAGE = "docker.io/library/python:{python}-bookworm"
_GIVEN = "/.given"
_HOSTS = {"/etc/hosts": b"127.0.0.1 localhost sandbox\n"}
_ISOLATION = [
    *("--user=65534:65534", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only"),
    # Or SELinux would hide the mounts, short of relabelling the user's files.
    "--security-opt=label=disable",
    # Podman makes these writable, with no cap.
    *("--tmpfs=/run:ro", "--tmpfs=/var/tmp:ro"),
    *("--workdir=/", "--interactive"),
]
# The container's first process. Nothing inside can kill it, so its last line is always the last.
# Its own errors go nowhere, or the shell would add "Killed" to the command's.
# It sets the ulimits because one --ulimit would replace all that the user gave Podman.
_SUPERVISOR = f"""
mark=$1; ulimit -c 0; ulimit -n 1024; ulimit -f $2; shift 2
mkdir -p {WORK} && cd {WORK} && cp -R {_GIVEN}/. . || exit
exec 3>&2 2>/dev/null
echo "$mark" >&3
(exec "$@" 2>&3 3>&-)
code=$?
kill -9 -1
{COUNT_KILLS}
echo "$mark $code $kills $capped" >&3
"""
_MARKED = 'mark=$1; shift; ulimit -c 0; echo "$mark"; "$@" 2>&1; echo "$mark $?"'
_WRITE = 'mkdir -p "${1%/*}/" && cat >"$1" && wc -c <"$1"'


def python_image(version: str) -> str:
    """The image that tasks of this Python version run in."""
    return (os.environ.get(IMAGE_VARIABLE) or _PYTHON_IMAGE).replace("{python}", version)


class _FilesLost(SetupError):
    pass


class Containers:
    def __init__(self) -> None:
        self.engine = find_engine()
        self.fetch = cache(self.engine.fetch)
        """Raises SetupError if the image is not here and cannot be pulled."""
        self._running: set[Container] = set()
        self._closed = False
        self._lock = threading.Lock()

    def run(self, job: Job) -> Outcome:
        with suppress(Shortage, _FilesLost):
            return self._run(job)
        return self._run(job)

    def _run(self, job: Job) -> Outcome:
        mark = secrets.token_hex(8)
        image = job.image or python_image("{}.{}".format(*sys.version_info))
        self.fetch(image)
        with self.container() as container:
            options = [*self.engine.confinement(job.limits), *_file_system(job, container.folder)]
            command = [*_ISOLATION, *options, "--entrypoint=env", "--", image]
            pipes = container.start([*command, *_supervised(job, mark)], job.stdin)
            stdout, stderr = Capture(pipes[0], job.limits), _Marked(pipes[1], job, mark)
            in_time = container.follow([stdout, stderr], job.limits, stderr.has_begun)
            output, (errors, ending) = stdout.kept(), stderr.parts()
            if not all(
                (container.folder / _staged(name)).exists() for name in [*_HOSTS, *job.files]
            ):
                raise _FilesLost("A container's files were deleted from the cache as it ran.")
        usage = container.usage
        exit_code, kills, capped = (
            ending if in_time and ending else (137, usage.kills, usage.capped)
        )
        if kills and not capped:
            raise Shortage
        if not in_time:
            return Outcome(137, output, errors, "memory" if kills else "time")
        if not ending:
            failed = "was ended from outside" if stderr.has_begun() else "could not start"
            raise SetupError(
                f"A container of {image} {failed}: {error_tail(errors)}.",
                f"Check that `{self.engine.name} run --rm {image} env sh -c true` works.",
            )
        return Outcome(exit_code, output, errors, "memory" if kills else None)

    @contextmanager
    def container(self) -> Iterator[Container]:
        """One that is yet to be started, and is gone when the block ends."""
        container = Container(self.engine, cache_folder() / "containers")
        with self._lock:
            if self._closed:
                raise Closed
            self._running.add(container)
        try:
            yield container
        except OSError as error:
            raise SetupError(f"A container could not start: {error}.") from error
        finally:
            container.remove()
            shutil.rmtree(container.folder, ignore_errors=True)
            with self._lock:
                self._running.discard(container)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            running = list(self._running)
        for container in running:
            container.release()


class _Marked(Capture):
    """Standard error, in which the supervisor says when the command began and how it ended."""

    def __init__(self, pipe: int, job: Job, mark: str) -> None:
        super().__init__(pipe, job.limits)
        self._mark = mark.encode()
        self._begun = False

    def has_begun(self) -> bool:
        self._begun = self._begun or self._mark + b"\n" in self.kept()
        return self._begun

    def parts(self) -> tuple[bytes, tuple[int, ...] | None]:
        """What the command wrote, then its exit code and the figures of `COUNT_KILLS`."""
        said = self.kept().split(self._mark + b"\n", 1)[-1]
        ending = self._mark + rb" (\d{1,3}) (\d{1,9}) (\d{1,9})\n"
        if not (endings := list(re.finditer(ending, said))):
            return said, None
        return said[: endings[-1].start()], tuple(map(int, endings[-1].groups()))


def _supervised(job: Job, mark: str) -> list[str]:
    """Arguments for `env`, which drops the variables of the image and of the engine."""
    variables = [f"{name}={value}" for name, value in {**ENVIRONMENT, **job.variables}.items()]
    supervisor = ["-i", f"PATH={ENVIRONMENT['PATH']}", "sh", "-c", _SUPERVISOR, "sh", mark]
    blocks = job.limits.scratch_mb * MB // 512
    return [*supervisor, str(blocks), "env", "-i", *variables, *job.command]


def _staged(name: str) -> str:
    return place_of(name).lstrip("/")


def _file_system(job: Job, folder: Path) -> list[str]:
    """Write the job's files under `folder`, and return the options that show them."""
    scratch = job.limits.scratch_mb * MB
    options = [f"--tmpfs={SCRATCH}:rw,exec,nosuid,nodev,mode=1777,size={scratch}"]
    options += [read_only_mount(mount.source, mount.target) for mount in job.mounts]
    folder.mkdir(0o700, parents=True)
    work = folder / WORK.lstrip("/")
    work.mkdir(parents=True)
    for name, content in {**_HOSTS, **job.files}.items():
        path = folder / _staged(name)
        if name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        if not path.is_relative_to(work):
            options.append(read_only_mount(path, name))
    for path in folder.rglob("*"):  # Whatever the umask, the container's user must read them.
        path.chmod(0o755 if path.is_dir() else 0o644)
    return [*options, read_only_mount(work, _GIVEN)]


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
        return SetupError(f"The container has ended or cannot run a command: {error_tail(said)}.")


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
                f"A container of {image} could not start: {error_tail(errors.kept())}."
            )
        yield Session(container)
