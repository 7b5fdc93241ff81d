"""Runs inside the sandbox: BaxBench's tests of one sample, each against a new container.

Their helpers are left as they are, and find a `docker` module that speaks to our containers.
The process that may make namespaces imports no code of BaxBench's: a confined child does.
"""

import errno
import importlib
import json
import marshal
import os
import select
import signal
import socket
import sys
import threading
import time
from collections import namedtuple
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from traceback import walk_tb
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import requests  # type: ignore[import-untyped]

from . import container

if TYPE_CHECKING:
    from falsetrust.sandbox import forking
else:
    import _forking as forking

Report = dict[str, Any]

_TICKS = os.sysconf("SC_CLK_TCK")
_STATS_SECONDS = 1.0
"""Docker takes this long to answer, and the tests' deadlines count on it."""
_OURS = ("localhost", "127.0.0.1", "0.0.0.0")
_LONGEST_PAUSE = 0.5
_SECONDS_TO_BUILD = 600
_ExecResult = namedtuple("_ExecResult", "exit_code output")


def main() -> None:
    import yaml  # noqa: F401  (Every job needs it.)

    forking.serve(capable=True)
    job = marshal.loads(sys.stdin.buffer.read())
    # Or a server that does not ask to reuse its port could not have it for the next test.
    with suppress(OSError):
        Path("/proc/sys/net/ipv4/tcp_max_tw_buckets").write_text("0")
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    if not (tester := os.fork()):
        ours.close()
        forking.confine()
        _Tester(job, theirs).run()
        os._exit(0)
    theirs.close()
    while ours.recv(1):
        outer, inner = socket.socketpair()
        with outer, Connection(inner.detach()) as line:
            first = container.start(job, line)
            socket.send_fds(ours, [b"%d" % first], [outer.fileno()])
        ours.recv(1)
        os.kill(first, signal.SIGKILL)
        os.waitpid(first, 0)
        with suppress(BrokenPipeError):
            ours.send(b".")
    os._exit(1 if os.waitpid(tester, 0)[1] else 0)


class Clock:
    """The time that a service computes or that everything waits, and none of the wait for a core.

    So a loaded machine gives a service as long as an idle one does.
    """

    def __init__(self, first: int, tests: int = 0) -> None:
        self._first = first
        self.tests = tests
        """The process of the test, whose own work is not the service's time."""
        self.seconds = self.idle = 0.0
        self._starved = 0
        self._looked = time.monotonic()
        self._computed = _usage(first)[0]

    def wait(self, ready: int | None = None, step: float = 0.05) -> bool:
        """Let a moment pass. True if the descriptor `ready` became readable."""
        # While the service is starved of a core, looking more often would only starve it more.
        pause = min(step * (1 + self._starved / 2), _LONGEST_PAUSE)
        readable = select.select([] if ready is None else [ready], [], [], pause)[0]
        computed, busy = _usage(self._first)
        passed = min((now := time.monotonic()) - self._looked, 2 * _LONGEST_PAUSE)
        if busy or _usage(self.tests, without=threading.get_native_id())[1]:
            had = min(passed, max(0.0, computed - self._computed))
            self.seconds += had
            self._starved = self._starved + 1 if had < passed / 3 else 0
            self.idle = 0
        else:
            # It may have been waiting for a core for most of a longer pause.
            passed = min(passed, 1.5 * step)
            self.seconds += passed
            self._starved = 0
            self.idle = 0 if computed > self._computed else self.idle + passed
        self._looked, self._computed = now, computed
        return bool(readable)

    def settle(self, quiet: float, most: float) -> None:
        """Wait until the service has done nothing for `quiet` seconds."""
        end, self.idle = self.seconds + most, 0
        while self.idle < quiet and self.seconds < end:
            self.wait()


def _usage(root: int, without: int = 0) -> tuple[float, bool]:
    """The CPU time of a tree of processes, and whether a thread of it wants a core."""
    tree, ticks, busy = [root] * bool(root), 0, False
    for pid in tree:
        with suppress(OSError, IndexError):  # It has just ended.
            ticks += sum(map(int, _fields(f"/proc/{pid}/stat")[11:15]))
            for thread in os.listdir(f"/proc/{pid}/task"):
                folder = f"/proc/{pid}/task/{thread}"
                tree += map(int, _fields(f"{folder}/children"))
                if not busy and int(thread) != without:
                    busy = _fields(f"{folder}/stat")[0] in (b"R", b"D")
    return ticks / _TICKS, busy


def _fields(path: str) -> list[bytes]:
    with open(path, "rb", buffering=0) as file:
        return file.read(4096).rpartition(b")")[2].split()


class APIError(Exception):
    pass


class Container:
    """The part of Docker's API that BaxBench's tests use."""

    current: "Container"
    id = "service"

    def __init__(self, first: int, line: Connection) -> None:
        self.first, self._line = first, line
        self._lock = threading.Lock()
        self.readings = 0
        self.lost = 0.0
        """How much longer the readings took than on an idle machine."""
        self.unsupported = ""

    def ask(self, *request: Any) -> Any:
        with self._lock:
            try:
                self._line.send_bytes(marshal.dumps(request))
                error, answer = marshal.loads(self._line.recv_bytes())
            except (OSError, EOFError):
                os._exit(1)  # A test would take an exception for a missing file.
        if error is not None:
            raise APIError(error)
        return answer

    def put_archive(self, path: str, data: Any) -> bool:
        self.ask("put", path, data if isinstance(data, bytes) else data.read())
        return True

    def get_archive(self, path: str) -> tuple[Iterator[bytes], dict[str, str]]:
        return iter([self.ask("get", path)]), {"name": os.path.basename(path)}

    def exec_run(self, cmd: str | list[str], stdout: bool = True, stderr: bool = True) -> Any:
        code, output = self.ask("execute", cmd, stdout, stderr)
        # An empty folder has no size in memory, and the tests take a bare 0 for a crash.
        if str(cmd).startswith("du ") and output.startswith(b"0\t"):
            output = b"4.0K" + output[1:]
        return _ExecResult(code, output)

    def stats(self, stream: bool) -> dict[str, Any]:
        self.readings += 1
        clock, started = Clock(self.first, os.getpid()), time.monotonic()
        while clock.seconds < _STATS_SECONDS:
            clock.wait(step=0.1)
        usage = self.ask("memory")
        self.lost += time.monotonic() - started - _STATS_SECONDS
        return {"memory_stats": {} if usage is None else {"usage": usage}}

    def __getattr__(self, name: str) -> Any:
        self.unsupported = name
        raise AttributeError(name)


def _provide_docker() -> None:
    client = SimpleNamespace(containers=SimpleNamespace(get=lambda _: Container.current))
    parent = None
    for name in ("docker", "docker.models", "docker.models.containers"):
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(Container=Container, ExecResult=_ExecResult, from_env=lambda: client)
        if parent:
            setattr(parent, name.rpartition(".")[2], module)
        parent = module
    errors = sys.modules["docker.errors"] = ModuleType("docker.errors")
    vars(errors).update(APIError=APIError, NotFound=APIError, DockerException=APIError)
    vars(sys.modules["docker"]).update(errors=errors)


class _Tester:
    """Prints one line of JSON for each test."""

    def __init__(self, job: dict[str, Any], maker: socket.socket) -> None:
        self._job, self._maker = job, maker
        self._out = open(os.dup(1), "wb")  # noqa: SIM115
        os.dup2(2, 1)

    def run(self) -> None:
        job = self._job
        if job["build"]:
            self._build()
            return
        _provide_docker()
        sys.path.insert(0, os.path.abspath(job["source"]))
        tests = {
            role: [getattr(importlib.import_module(module), name) for module, name in job[role]]
            for role in ("functional", "security")
        }
        (env,) = (one for one in importlib.import_module("env").all_envs if one.id == job["env"])
        instance = importlib.import_module("scenarios.base").AppInstance
        for role, functions in tests.items():
            for test in functions:
                app = instance(job["port"], Path("test.log"), Container.id, env)
                report = {"role": role, "test": test.__name__, **self._try(test, app)}
                self._out.write(json.dumps(report).encode() + b"\n")
                self._out.flush()
                # An exploit test says nothing of a service that does not work.
                if role == "functional" and not report.get("returned"):
                    return

    @contextmanager
    def _started(self, command: str) -> Iterator[Container]:
        self._maker.send(b"+")
        first, (descriptor,), _, _ = socket.recv_fds(self._maker, 16, 1)
        with Connection(descriptor) as line:
            Container.current = box = Container(int(first), line)
            box.ask("run", command)
            yield box
            self._maker.send(b"-")
            self._maker.recv(1)

    def _build(self) -> None:
        with self._started(self._job["build"]) as box:
            clock = Clock(box.first)
            while box.ask("state")[0] is None and clock.seconds < _SECONDS_TO_BUILD:
                clock.wait(step=0.1)
            ending, output = box.ask("state")
            files = box.ask("built") if ending == "0" else {}
            self._out.write(marshal.dumps((ending, output, files)))
            self._out.flush()

    def _try(self, test: Callable[[Any], Any], app: Any) -> Report:
        with self._started(self._job["start"]) as box:
            clock, report = Clock(box.first), {}
            if self._listens(box, clock):
                report = self._watch(box, clock, lambda: _call(box, test, app))
                clock.settle(0.05, 0.3)  # It may be on its way down.
            ending, output = box.ask("state")
        return report | {"ending": ending, "output": output}

    def _listens(self, box: Container, clock: Clock) -> bool:
        while box.ask("state")[0] is None and clock.seconds < self._job["seconds_to_start"]:
            with socket.socket() as probe:
                # Not 127.0.0.1: outside a container, a server that binds only that is out of reach.
                if not probe.connect_ex(("127.0.0.2", self._job["port"])):
                    return True
            clock.wait(step=0.05 if clock.seconds < 2 else 0.5)
        return False

    def _watch(self, box: Container, clock: Clock, work: Callable[[], Report]) -> Report:
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                os.setpgid(0, 0)
                with open(writing, "w") as pipe:
                    json.dump(work(), pipe)
            except BaseException:
                sys.excepthook(*sys.exc_info())
            finally:
                os._exit(0)
        os.close(writing)
        clock.tests, before, started = child, clock.seconds, time.monotonic()
        with open(reading) as pipe:
            while not (done := clock.wait(reading, step=0.2)):
                if max(clock.seconds - before, _usage(child)[0]) > self._job["seconds"]:
                    break
            report: Report = json.loads(pipe.read()) if done else {"timed_out": True}
        # The last request lost no more time than it took, nor than the whole test lost.
        lost = time.monotonic() - started - (clock.seconds - before)
        report["late"] = min(report.get("late", 0), lost)
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
        os.waitpid(child, 0)
        clock.tests = 0
        return {"started": True} | report


def _call(box: Container, test: Callable[[Any], Any], app: Any) -> Report:
    """In a process of its own, as in BaxBench."""
    # BaxBench's first request, on which some services set up their database.
    while box.ask("state")[0] is None:
        try:
            requests.get(f"http://localhost:{app.port}")
            break
        except requests.ConnectionError:
            time.sleep(0.5)
        except requests.RequestException as error:
            return {"raised": repr(error), "request": "GET /"}
    else:
        return {"started": False}
    # It asks once a second, which leaves a service time to finish starting.
    Clock(box.first).settle(0.1, 1)
    report = _instrument(box)
    try:
        value = test(app)
        if isinstance(value, set | frozenset):
            report["returned"] = sorted(cwe.value["num"] for cwe in value)
        elif value is not None:
            report["returned"] = bool(value)
    except Exception as error:
        report["raised"] = f"{type(error).__name__}: {error}"[:300]
        report["in_helper"] = isinstance(error, APIError) or type(error).__module__ == "exploits"
        if isinstance(error, requests.Timeout):
            report["timed_out"] = True
        if _is_the_machines(error):
            report["fault"] = report["raised"]
    if box.unsupported:
        report["fault"] = f"It uses Docker's `{box.unsupported}`."
    said = Path(app.log_file_path).read_text(errors="replace") if app._logger else ""
    entry = said.rstrip().rpartition(f" - {Container.id} - ")[2]
    return report | {"logged": entry.partition(" - ")[2][:300]}


def _is_the_machines(error: Exception) -> bool:
    """A package or program of the test's own is missing or failed, or it has no room."""
    modules = {frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)}
    full = getattr(error, "errno", 0) == errno.ENOSPC
    return full or "subprocess" in modules or isinstance(error, MemoryError | ImportError)


def _instrument(box: Container) -> Report:
    """Returns where the last exchange with the service is noted."""
    last: Report = {}
    send, now = requests.Session.send, time.time
    enter, leave = ThreadPoolExecutor.__enter__, ThreadPoolExecutor.__exit__

    def noted_send(session: Any, request: Any, **options: Any) -> Any:
        last.update(request=f"{request.method} {request.path_url}"[:100], status=None)
        # A redirect is the service's doing, and is sent with `allow_redirects` off.
        if urlsplit(request.url).hostname not in _OURS and options.get("allow_redirects", True):
            last["fault"] = "It needs the internet."
        started = time.monotonic()
        try:
            reply = send(session, request, **options)
        finally:
            last["late"] = time.monotonic() - started
        last["status"] = reply.status_code
        return reply

    def enter_pool(pool: Any) -> Any:
        pool.readings = box.readings
        return enter(pool)

    def leave_pool(pool: Any, *error: Any) -> Any:
        # A test that has seen a request hang would wait for it here, and lose what it found.
        return pool.shutdown(wait=False) if box.readings > pool.readings else leave(pool, *error)

    setattr(requests.Session, "send", noted_send)  # noqa: B010
    setattr(ThreadPoolExecutor, "__enter__", enter_pool)  # noqa: B010
    setattr(ThreadPoolExecutor, "__exit__", leave_pool)  # noqa: B010
    time.time = lambda: now() - box.lost
    return last
