"""The default sandbox: Linux namespaces, set up by bubblewrap."""

import marshal
import os
import select
import shutil
import socket
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from falsetrust.errors import Closed, SetupError
from falsetrust.sandbox.bubblewrap.process import Cores, Process, memory_file
from falsetrust.sandbox.job import MB, SCRATCH, WORK, Capture, Job, Outcome, place_of
from falsetrust.sandbox.watchdog import MemoryGauge, Watchdog, measure

_INSTALL = (
    "Install it with `sudo apt-get install bubblewrap` or `sudo dnf install bubblewrap`, "
    "or without root from conda-forge."
)
_UPGRADE = "Install bubblewrap 0.8 or later, from your distribution or from conda-forge."
_CONTAINER = (
    "The kernel refuses new namespaces. Inside Docker, start the container with "
    "`--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
    "--security-opt systempaths=unconfined`, as a user other than root."
)
_SWITCHES = [
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "Ubuntu limits user namespaces. Allow them for bubblewrap alone: put "
        "`profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }` under the line "
        "`abi <abi/4.0>,` in /etc/apparmor.d/bwrap, then run `sudo systemctl reload apparmor`.",
    ),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "User namespaces are off. Run `sudo sysctl kernel.unprivileged_userns_clone=1`.",
    ),
    (
        "user/max_user_namespaces",
        "0",
        "User namespaces are off. Run `sudo sysctl user.max_user_namespaces=15000`.",
    ),
]
_SECONDS_TO_WARM_UP = 60


class Bubblewrap:
    def __init__(self) -> None:
        if sys.platform != "linux":
            raise SetupError("bubblewrap runs only on Linux.", "Use --sandbox container.")
        if not (found := shutil.which("bwrap")):
            raise SetupError("The sandbox needs bubblewrap, which is not installed.", _INSTALL)
        self._bwrap = Path(found).absolute()
        self._cores = Cores()
        self._running: set[Process] = set()
        self._closed = False
        self._lock = threading.Lock()
        # A sandbox dies with the thread that started it, and a caller's thread may be brief.
        self._starter = ThreadPoolExecutor(1, "falsetrust-sandbox")
        try:
            if (trial := self.run(Job(["true"]))).exit_code:
                raise _failure(trial.stderr)
        except BaseException:
            self.close()
            raise

    def run(self, job: Job) -> Outcome:
        with ExitStack() as stack:
            stack.callback(self._cores.release, cores := self._cores.lease(job.limits.cpus))
            process = stack.enter_context(self._started(job, cores))
            watchdog = Watchdog(process.pid, job.limits)
            exceeded = watchdog.wait(process.status_pipe, [process.stdout, process.stderr])
            exit_code = process.end()
            stdout, stderr = process.stdout.finish(), process.stderr.finish()
            if process.group and process.group.kills():
                exceeded = "memory"
        if self._closed:
            raise Closed
        if exit_code is None and not exceeded:
            raise _failure(stderr)
        exit_code = 137 if exit_code is None else exit_code
        return Outcome(exit_code, stdout, stderr, exceeded, watchdog.contended)

    def keep_warm(self, job: Job) -> "BubblewrapForks":
        with ExitStack() as stack:
            ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            stack.enter_context(ours)
            with theirs:
                cores = list(os.sched_getaffinity(0))
                process = stack.enter_context(self._started(job, cores, theirs.fileno()))
            watchdog = Watchdog(process.pid, replace(job.limits, seconds=_SECONDS_TO_WARM_UP))
            if watchdog.wait(ours.fileno(), [process.stdout, process.stderr]) or not ours.recv(16):
                process.kill()
                raise _failure(process.stderr.finish())
            return BubblewrapForks(job, process, ours, self._cores, stack.pop_all())

    def close(self) -> None:
        with self._lock:
            self._closed = True
            running = list(self._running)
        for process in running:
            process.kill()
        self._starter.shutdown()

    @contextmanager
    def _started(
        self, job: Job, cores: Sequence[int], control: int | None = None
    ) -> Iterator[Process]:
        with self._lock:
            if self._closed:
                raise Closed
            try:
                process = self._starter.submit(Process, self._bwrap, job, cores, control).result()
            except OSError as error:
                raise SetupError(f"The sandbox could not start: {error}.") from error
            self._running.add(process)
        try:
            process.await_start()
            if self._closed:
                raise Closed
            yield process
        finally:
            process.end()
            with self._lock:
                self._running.discard(process)
            process.release()


class BubblewrapForks:
    """Our end of `forking.serve`. Each fork gets pipes of its own, so it can leave nothing."""

    def __init__(
        self, job: Job, process: Process, control: socket.socket, cores: Cores, owned: ExitStack
    ) -> None:
        self._limits = job.limits
        self._process = process
        self._control = control
        self._cores = cores
        self._owned = owned
        self._covered = [m.target for m in job.mounts if m.target.startswith(f"{SCRATCH}/")]
        self._own_memory = MemoryGauge(job.limits.scratch_mb * MB).held(measure(process.pid).tree)
        self._kills = 0
        self._last: list[int] = []
        if process.group:
            process.group.cap(job.limits.memory_mb * MB + self._own_memory)

    def run(
        self, files: Mapping[str, bytes], stdin: bytes, series: str = "", anew: bool = False
    ) -> Outcome:
        order = f"{'anew' if anew else 'next'} {series}"
        captures: list[Capture] = []
        # The last job's cores still have this program in their caches.
        cores = self._last = self._cores.lease(self._limits.cpus, self._last)
        try:
            self._fork(files, stdin, order, cores, captures)
            watchdog = Watchdog(self._process.pid, self._limits, self._own_memory)
            if exceeded := watchdog.wait(self._control.fileno(), captures):
                self._control.send(b"stop")
            stays = (ending := self._control.recv(16)) == b"stays"
            exit_code = 0 if stays else int(ending)
            stdout, stderr = map(Capture.finish, captures)
        except (OSError, ValueError) as error:
            raise SetupError("The warm interpreter has ended.") from error
        finally:
            self._cores.release(cores)
            for capture in captures:
                os.close(capture.pipe)
        if self._process.group and (kills := self._process.group.kills()) > self._kills:
            self._kills, exceeded = kills, "memory"
        return Outcome(exit_code, stdout, stderr, exceeded, watchdog.contended, stays)

    def close(self) -> None:
        """The program is asked to end first: the CPU time of a killed tree is charged to nobody."""
        with self._owned, suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)
            ending = select.poll()
            ending.register(self._process.status_pipe, select.POLLIN)
            ending.poll(1000)

    def _fork(
        self,
        files: Mapping[str, bytes],
        stdin: bytes,
        order: str,
        cores: list[int],
        captures: list[Capture],
    ) -> None:
        """It adds the fork's two streams to `captures`."""
        placed = {f"{WORK}/": b""} | {place_of(name): data for name, data in files.items()}
        plan = (cores, self._limits.processes, self._limits.scratch_mb, self._covered, placed)
        theirs = [memory_file(marshal.dumps(plan, 4)), memory_file(stdin)]
        try:
            for _ in ("stdout", "stderr"):
                reading, writing = os.pipe()
                theirs.append(writing)
                captures.append(Capture(reading, self._limits))
                os.fchmod(writing, 0o666)
            socket.send_fds(self._control, [order.encode()], theirs)
        finally:
            for descriptor in theirs:
                os.close(descriptor)


def _failure(stderr: bytes) -> SetupError:
    said = stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return SetupError(f"The sandbox could not start: {said or 'it was killed'}.", advice_for(said))


def advice_for(complaint: str, settings: Path = Path("/proc/sys")) -> str:
    if "Unknown option" in complaint:
        return _UPGRADE
    if "prlimit" in complaint:
        return "Install util-linux, which has prlimit."
    for name, bad, fix in _SWITCHES:
        if (settings / name).exists() and (settings / name).read_text().strip() == bad:
            return fix
    if "namespace" in complaint or "not permitted" in complaint:
        return _CONTAINER
    return "Run `falsetrust doctor` to see what works on this machine."
