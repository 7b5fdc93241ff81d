"""Docker or Podman, and one container of it, from its start until it is removed.

The engine is reached through its own command, so that the user's contexts and logins apply.
"""

import csv
import io
import json
import os
import re
import secrets
import selectors
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from falsetrust.errors import Closed, SetupError
from falsetrust.records import Limits
from falsetrust.sandbox.job import Capture
from falsetrust.util.programs import run_program

_ENGINES = ("podman", "docker")
_SECONDS_TO_ANSWER = 60
# Both engines pass the user's proxy into a container, and its address can hold a password.
_PROXIES = [f"{kind}_proxy" for kind in ("http", "https", "ftp", "no", "all")]

_KEEPER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py"))]
_SECONDS_TO_START = 120
_MOST_WAITING = 10
"""A command is ended after this many times its limit on the wall clock, however busy the cores."""

COUNT_KILLS = """
kills=0 capped=0 cgroup=/sys/fs/cgroup
for file in $cgroup/memory.events $cgroup/memory/memory.oom_control; do
    [ -r $file ] && while read -r key count; do
        case $key in oom_kill) kills=$count ;; oom) capped=$count ;; esac
    done <$file
done
for file in $cgroup/memory/memory $cgroup/memory/memory.memsw; do
    [ -r $file.limit_in_bytes ] && read -r cap <$file.limit_in_bytes &&
        read -r peak <$file.max_usage_in_bytes && [ $peak -ge $((cap - cap / 64)) ] && capped=1
done
"""
"""Sets $kills to the number of processes that were killed for memory, and starts none itself.

The kernel counts those too that it killed because the whole machine ran short. So $capped is 0
unless the container reached its own cap. The engines' `State.OOMKilled` misses some kills.
"""

_SHOW_USAGE = f"""
exec 2>/dev/null
{COUNT_KILLS}
echo kills $kills $capped
read -r used </sys/fs/cgroup/cpuacct/cpuacct.usage && echo usage_usec $((used / 1000))
cat /sys/fs/cgroup/cpu.stat /proc/[0-9]*/task/*/schedstat
exit 0
"""


@dataclass(frozen=True)
class ContainerEngine:
    program: str
    cpus: int | None
    """How many it has to give, or None where it cannot cap them."""

    @property
    def name(self) -> str:
        return Path(self.program).name

    def fetch(self, image: str) -> None:
        """Pull the image unless the engine has it."""
        if self.ask("image", "inspect", "--format={{.Id}}", "--", image).returncode:
            pull = run_program(self.program, "pull", "--quiet", "--", image)
            if pull.returncode:
                raise SetupError(
                    f"The image {image} could not be pulled: {error_tail(pull.stderr)}.",
                    f"Check that `{self.name} pull {image}` works.",
                )

    def confinement(self, limits: Limits) -> list[str]:
        """The options of `run` that every container gets."""
        options = ["--pull=never", "--network=none", "--hostname=sandbox", "--log-driver=none"]
        options += ["--no-healthcheck", "--stop-signal=KILL", "--stop-timeout=0"]
        options += [f"--memory={limits.memory_mb}m", f"--memory-swap={limits.memory_mb}m"]
        options += [f"--shm-size={limits.scratch_mb}m"]
        # Its first process is not the job's.
        options.append(f"--pids-limit={limits.processes + 1}")
        if self.cpus:
            options.append(f"--cpus={min(limits.cpus, self.cpus)}")
        return options + [f"--env={name}=" for name in [*_PROXIES, *map(str.upper, _PROXIES)]]

    def ask(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return run_program(self.program, *arguments, stdin=stdin, seconds=_SECONDS_TO_ANSWER)


def find_engine() -> ContainerEngine:
    """The one that FALSETRUST_ENGINE names, or else the first that answers."""
    chosen = os.environ.get("FALSETRUST_ENGINE")
    failures = []
    for program in filter(None, map(shutil.which, [chosen] if chosen else _ENGINES)):
        try:
            return _described(program)
        except SetupError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    if chosen:
        raise SetupError(
            f"FALSETRUST_ENGINE names {chosen!r}, which is not installed.",
            "Set it to docker or podman, or unset it.",
        )
    raise SetupError("Containers need Docker or Podman, and neither is installed.", "Install one.")


def read_only_mount(source: Path, target: str) -> str:
    """Both engines read the option as a row of CSV, so a path may hold a comma."""
    row = io.StringIO()
    fields = ["type=bind", f"source={source.absolute()}", f"target={target}", "readonly"]
    csv.writer(row, lineterminator="").writerow(fields)
    return f"--mount={row.getvalue()}"


def error_tail(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").split("\n")
    said = [line.strip() for line in lines if line.strip() and "--help'" not in line]
    return said[-1][-400:].rstrip(".") if said else "no reason was given"


def _described(program: str) -> ContainerEngine:
    name = Path(program).name
    answer = run_program(program, "info", "--format={{json .}}", seconds=_SECONDS_TO_ANSWER)
    try:
        info = json.loads(answer.stdout)
    except ValueError:
        info = {}
    # Some versions of Docker's client report a daemon that is down with exit status 0.
    if answer.returncode or not info or info.get("ServerErrors"):
        said = error_tail("\n".join(info.get("ServerErrors", [])).encode() or answer.stderr)
        raise SetupError(
            f"{name} does not answer: {said}.", f"Start it, and check that `{name} info` works."
        )
    # Not by the command's name: `docker` is often Podman.
    if "host" in info:
        cpus, capped = info["host"]["cpus"], set(info["host"].get("cgroupControllers") or ())
    else:
        flags = {"memory": "MemoryLimit", "pids": "PidsLimit", "cpu": "CpuCfsQuota"}
        cpus, capped = info["NCPU"], {cap for cap, flag in flags.items() if info.get(flag)}
    if not capped >= {"memory", "pids"}:
        raise SetupError(
            f"{name} cannot cap a container's memory and processes on this machine.",
            "Without root it needs cgroups version 2, with the memory and pids controllers "
            "delegated to your user.",
        )
    return ContainerEngine(program, cpus if "cpu" in capped else None)


@dataclass(frozen=True)
class ContainerUsage:
    kills: int = 0
    cpu_seconds: float = 0
    waited_seconds: float = 0
    """For a core."""
    capped: bool = False
    """It has reached its own memory cap."""


class Shortage(SetupError):
    def __init__(self) -> None:
        super().__init__(
            "The engine's machine ran out of memory before the container reached its cap.",
            "Give the engine's virtual machine more memory, or pass fewer --workers.",
        )


def read_usage(shown: bytes) -> ContainerUsage:
    """From what `_SHOW_USAGE` prints."""
    kills = re.search(rb"(?m)^kills (\d{1,9}) (\d{1,9})$", shown)
    used = re.search(rb"(?m)^usage_usec (\d{1,20})$", shown)
    threads = re.findall(rb"(?m)^(\d{1,20}) (\d{1,20}) \d+$", shown)
    ran, waited = (sum(int(thread[column]) for thread in threads) / 1e9 for column in (0, 1))
    cpu_seconds = int(used[1]) / 1e6 if used else ran
    # A process that has ended takes its figures with it. Suppose that it waited like the others.
    waited *= max(1, cpu_seconds / ran) if ran else 1
    count, capped = map(int, kills.groups()) if kills else (0, 0)
    return ContainerUsage(count, cpu_seconds, waited, bool(capped))


class Container:
    def __init__(self, engine: ContainerEngine, staging: Path) -> None:
        self.engine = engine
        self.name = f"falsetrust-{secrets.token_hex(8)}"
        self.folder = staging / self.name
        """For files that are mounted in it. Removed with the container."""
        self.released = False
        self.usage = ContainerUsage()
        """At the last look."""
        self._keeper: subprocess.Popen[bytes] | None = None
        self._lifeline: int | None = None
        self._lock = threading.Lock()

    def start(self, arguments: Sequence[str], stdin: bytes = b"") -> tuple[int, int]:
        """Call the engine's `run`. Returns the pipes of its output and its errors."""
        with self._lock, tempfile.TemporaryFile() as given:
            if self.released:
                raise Closed
            given.write(stdin)
            given.seek(0)
            theirs, self._lifeline = os.pipe()
            command = [str(theirs), str(self.folder), self.name, self.engine.program, *arguments]
            try:
                self._keeper = subprocess.Popen(
                    [*_KEEPER, *command],
                    stdin=given,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    pass_fds=[theirs],
                    start_new_session=True,
                )
            finally:
                os.close(theirs)
        assert self._keeper.stdout and self._keeper.stderr
        return self._keeper.stdout.fileno(), self._keeper.stderr.fileno()

    def release(self) -> None:
        """Have the container removed. Callable from any thread."""
        with self._lock:
            self.released = True
            if self._lifeline is not None:
                os.close(self._lifeline)
                self._lifeline = None

    def remove(self) -> None:
        """Block until the container is gone."""
        self.release()
        if self._keeper:
            with self._keeper:  # Closes the pipes, so that the client cannot block on them.
                pass

    def look(self) -> bool:
        """Bring `usage` up to date. False if the container did not answer."""
        with suppress(SetupError):
            shown = self.engine.ask("exec", self.name, "sh", "-c", _SHOW_USAGE)
            if not shown.returncode:
                self.usage = read_usage(shown.stdout)
                return True
        return False

    def follow(
        self, captures: Sequence[Capture], limits: Limits, begun: Callable[[], bool]
    ) -> bool:
        """Read until the pipes end. False if the command's time ran out first.

        Its time starts once `begun`, and leaves out what it spent waiting for a core.
        """
        started, allowed, running, before = time.monotonic(), limits.seconds, False, self.usage
        with selectors.DefaultSelector() as selector:
            for capture in captures:
                selector.register(capture.pipe, selectors.EVENT_READ, capture)
            while not _have_ended(selector):
                if self.released:
                    raise Closed
                if not running and (running := begun()):
                    started = time.monotonic()
                elapsed = time.monotonic() - started
                if not running and elapsed > _SECONDS_TO_START:
                    raise SetupError(f"{self.engine.name} started nothing in {elapsed:.0f} s.")
                if running and elapsed > allowed:
                    self.look()
                    allowed = _allowed(limits, before, self.usage)
                    if allowed < elapsed + limits.seconds / 10:
                        # It may have ended during the look, which then had no answer.
                        return any(_have_ended(selector) for _ in range(8))
        if self.released:
            raise Closed
        return True


def _allowed(limits: Limits, before: ContainerUsage, now: ContainerUsage) -> float:
    """Seconds on the wall clock."""
    if now.cpu_seconds - before.cpu_seconds > limits.seconds * limits.cpus:
        return 0
    waited = max(0, now.waited_seconds - before.waited_seconds)
    return min(limits.seconds + waited, limits.seconds * _MOST_WAITING)


def _have_ended(selector: selectors.BaseSelector) -> bool:
    """Read what comes in a moment."""
    for key, _ in selector.select(0.05):
        if not key.data.read():
            selector.unregister(key.fd)
    return not selector.get_map()
