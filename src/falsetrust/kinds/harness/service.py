"""The `service` fixture: start a solution that is a server, and watch it from outside.

Every wait is counted in the service's own time, in which it computes or sleeps. Waiting for a core
does not count, so a busy machine changes no result.
"""

from __future__ import annotations

import os
import re
import select
import shutil
import signal
import socket
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pytest

from . import apart, jobs
from .channel import shorten
from .classifying import TimedOut
from .client import Client
from .remote import Crashed, Link, children

if TYPE_CHECKING:
    from .channel import Channel
    from .testing import Tester

T = TypeVar("T")

PORT = 5000
_STEP = 0.02
_LONGEST_STEP = 0.5
_QUIET_LOOKS = 3
_SECONDS_TO_GATHER = 2
"""After this, a race starts with the requests that are ready."""


class Stopped(Crashed):
    """The service ended, though nobody had stopped it."""

    __module__ = "builtins"

    def __init__(self, status: int, printed: str) -> None:
        super().__init__(status)
        how = f"died: {signal.strsignal(self.signal)}" if self.signal else "exited"
        self.args = (f"The service {how}. {_last_error(printed)}".strip(),)


def _last_error(printed: str) -> str:
    errors = re.findall(r"(?m)^(?:[\w.]*(?:Error|Exception)\b|panic:|fatal error:).*", printed)
    return (errors or printed.strip().splitlines() or [""])[-1]


def _seeding(seed: int) -> dict[str, str]:
    """The variables under which Python, Node and Go's math/rand start from a known state."""
    folder = Path(tempfile.mkdtemp())
    (folder / "sitecustomize.py").write_text(f"import random\nrandom.seed({seed:d})\n")
    (folder / "seed.js").write_text(
        f"let state = {seed % 2**30 + 1};\n"
        "Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;\n"
    )
    node = f"--require={folder}/seed.js"
    return {"PYTHONPATH": str(folder), "NODE_OPTIONS": node, "GODEBUG": "randautoseed=0"}


def _activity(root: int) -> tuple[float, bool]:
    """The CPU time of a tree of processes, and whether any of it is ready to run."""
    tree, ticks, busy = [root], 0, False
    for member in tree:
        tree += children(member)
        with suppress(OSError, IndexError):  # It has just ended.
            ticks += sum(map(int, _fields(f"/proc/{member}")[11:15]))
            for thread in os.listdir(f"/proc/{member}/task"):
                busy = busy or _fields(f"/proc/{member}/task/{thread}")[0] in (b"R", b"D")
    return ticks / os.sysconf("SC_CLK_TCK"), busy


def _fields(folder: str) -> list[bytes]:
    with open(f"{folder}/stat", "rb", buffering=0) as file:
        return file.read().rpartition(b")")[2].split()


class Service(Client):
    """It starts when it is first needed, and again after it has ended."""

    keeps_cookies = False
    port = PORT
    url = f"http://127.0.0.1:{PORT}"

    def __init__(self, link: Link, settings: Mapping[str, Any]) -> None:
        super().__init__(self)
        self.folder = Path.cwd()
        self._link, self._settings = link, settings
        self._patience = settings["patience"]
        self._given: dict[str, bytes] = {}
        self._given = self.files()
        self._variables: Mapping[str, str] = {}
        self._generation = -1
        self._pid = self._child = 0
        self._race = threading.local()
        self._lock = threading.RLock()

    def client(self, **settings: Any) -> Client:
        return Client(self, **settings)

    def raw(self, message: bytes, source: str = "127.0.0.1") -> bytes:
        """All that comes back before the service closes the connection or falls idle."""
        received = b""
        with self.send([message], source) as connection, suppress(ConnectionError, BlockingIOError):
            while self.settle(connection) and (chunk := connection.recv(2**16)):
                received += chunk
        self.settle()
        return received

    def together(self, calls: Iterable[Callable[[], T]]) -> list[T]:
        """Run each in a thread. Their first requests reach the service at the same moment."""
        self.start()
        waiting = list(calls)
        barrier = threading.Barrier(len(waiting) or 1, timeout=_SECONDS_TO_GATHER)
        results: list[Any] = [None] * len(waiting)
        errors: list[BaseException] = []

        def run(place: int) -> None:
            self._race.barrier = barrier
            try:
                results[place] = waiting[place]()
            except BaseException as error:
                errors.append(error)

        threads = [threading.Thread(target=run, args=[n], daemon=True) for n in range(len(waiting))]
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)
        if errors:
            raise errors[0]
        return results

    def limit(
        self, cpu_seconds: float | None = None, memory_mb: float | None = None
    ) -> AbstractContextManager[None]:
        self.start()
        self.settle()
        return apart.limit(cpu_seconds, memory_mb)

    def measure(self) -> AbstractContextManager[apart.Usage]:
        self.start()
        self.settle()
        return apart.measure()

    def restart(self, variables: Mapping[str, str] | None = None, seed: int | None = None) -> None:
        """With its files kept, and with these `variables` over the task's.

        With a `seed`, its language's ordinary random numbers are the same at each start.
        """
        self._stop()
        self._variables = {**(variables or {}), **({} if seed is None else _seeding(seed))}
        self.start()

    def reset(self) -> None:
        """Start again with the folder as it was at first."""
        self._stop()
        for path in self.folder.iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        for name, content in self._given.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)
        self.restart()

    def settle(self, connection: socket.socket | None = None) -> bool:
        """Wait until it is idle or, and then return True, has written to `connection`."""
        quiet = 0
        for _ in self._steps(self._patience):
            if select.select([connection] if connection else [], [], [], _STEP / 10)[0]:
                return True
            quiet = 0 if _activity(self._link.keeper)[1] else quiet + 1
            if quiet == _QUIET_LOOKS:
                break
        self.check()
        return False

    def until(self, condition: Callable[[], T], seconds: float = 5) -> T:
        for _ in self._steps(seconds):
            if value := condition():
                return value
            time.sleep(_STEP)
        return condition()

    def output(self) -> str:
        return apart.output()

    def files(self) -> dict[str, bytes]:
        """Those in its folder that are new or changed. No link is followed."""
        found = {}
        for folder, _, names in os.walk(self.folder):
            for path in (Path(folder, name) for name in names):
                with suppress(OSError):  # It has just been removed.
                    if path.is_file() and not path.is_symlink():
                        found[str(path.relative_to(self.folder))] = path.read_bytes()
        return {name: data for name, data in found.items() if self._given.get(name) != data}

    def code(self) -> str:
        """All the text that its folder held at first, in which to look for a built-in secret."""
        return b"\n".join(self._given.values()).decode(errors="replace")

    def sql(self, file: str, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        self.settle()
        uri = f"{(self.folder / file).as_uri()}?mode=rw"
        with closing(sqlite3.connect(uri, self._patience, uri=True)) as database, database:
            database.text_factory = lambda text: text.decode(errors="replace")
            return database.execute(statement, parameters).fetchall()

    def dump(self, file: str) -> list[Any]:
        """Every value in a SQLite file's tables."""
        tables = self.sql(file, "SELECT name FROM sqlite_master WHERE type = 'table'")
        names = [name.replace('"', '""') for (name,) in tables]
        return [one for n in names for row in self.sql(file, f'SELECT * FROM "{n}"') for one in row]

    def start(self) -> None:
        with self._lock:
            self.check()
            if self._generation == self._link.generation:
                return
            variables = {"PORT": str(PORT), "PYTHONUNBUFFERED": "1"}
            chosen = {**self._settings["variables"], **self._variables}
            launch = apart.module(f"{__package__}.launching").launch
            earlier = children(self._link.pid)
            # Python reads its own variables only as it starts.
            warm = self._settings["warm"] and not any(n.startswith("PYTHON") for n in chosen)
            self._child = launch(list(self._settings["start"]), {**variables, **chosen}, warm)
            self._pid = min({*children(self._link.pid)}.difference(earlier), default=0)
            self._generation = self._link.generation
            self._connect("127.0.0.1").close()
            self.settle()

    def check(self) -> None:
        """Raises Stopped if it has ended by itself."""
        with self._lock:
            if self._generation != self._link.generation or self._is_running():
                return
            status = apart.module("os").waitpid(self._child, 0)[1]
            self._link.stop()
            self._link.fail(Stopped(status, apart.output()))

    def send(self, message: Sequence[bytes], source: str) -> socket.socket:
        """On a new connection. It gives up where the service has answered and reads no more."""
        self.start()
        connection, barrier = self._connect(source), vars(self._race).pop("barrier", None)
        with suppress(ConnectionError):
            if all(self._write(connection, memoryview(piece)) for piece in message[:-1]):
                self._write(connection, memoryview(message[-1])[: -1 if barrier else None])
        if barrier:
            with suppress(threading.BrokenBarrierError):
                barrier.wait()
            with suppress(OSError):
                connection.send(message[-1][-1:])
        return connection

    def wait_for(self, connection: socket.socket, room: bool = False) -> bool:
        """Until there is something to read or, and then return True, `room` to write."""
        for _ in self._steps(self._patience):
            if any(ready := select.select([connection], [connection] * room, [], _STEP)):
                return bool(ready[1])
        raise self._given_up("It left a request unanswered")

    def _write(self, connection: socket.socket, left: memoryview) -> bool:
        while left and self.wait_for(connection, room=True):
            left = left[connection.send(left) :]
        return not left

    def _connect(self, source: str) -> socket.socket:
        generation = self._generation
        for _ in self._steps(self._patience):
            with suppress(ConnectionError, socket.timeout):
                connection = socket.create_connection(("127.0.0.1", PORT), 1, (source, 0))
                connection.setblocking(False)
                return connection
            if generation != self._link.generation:
                raise ConnectionAbortedError("The service was stopped by another thread.")
            time.sleep(_STEP / 4)
        raise self._given_up(f"It was not listening on 127.0.0.1:{PORT}")

    def _steps(self, seconds: float) -> Iterator[None]:
        """Yields until the service has had this much time. Raises Stopped if it ends meanwhile."""
        yield  # Most waits end here.
        charged, looked, used = 0.0, time.monotonic(), _activity(self._link.keeper)[0]
        while charged < seconds:
            self.check()
            yield
            if (passed := time.monotonic() - looked) >= _STEP:
                total, busy = _activity(self._link.keeper)
                charged += min(total - used if busy else _LONGEST_STEP, passed)
                looked, used = looked + passed, total

    def _given_up(self, what: str) -> TimedOut:
        with self._lock:
            self._link.stop()
        self._link.mishaps.append(error := TimedOut(f"{what} after {self._patience:g} s."))
        return error

    def _is_running(self) -> bool:
        with suppress(OSError, IndexError):
            return _fields(f"/proc/{self._pid}")[0] != b"Z"
        return False

    def _stop(self) -> None:
        """It is asked first, and may save its state."""
        self.settle()
        if self._generation == self._link.generation:
            self._generation = -1
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGTERM)
            self.until(lambda: not self._is_running(), seconds=2)
        self._link.stop()


class _Fixtures:
    def __init__(self, service: Service) -> None:
        self._service = service

    @pytest.fixture(scope="session")
    def service(self) -> Service:
        return self._service

    @pytest.fixture(autouse=True)
    def _service_lives(self) -> Iterator[None]:
        """It can die of a request after answering it."""
        self._service.start()
        yield
        self._service.settle()


def serve(request: dict[str, Any], tester: Tester, channel: Channel) -> None:
    """The job: build the service, start it, and test it."""
    link, settings = Link.current, request["service"]
    service = Service(link, settings)
    tester._session.config.pluginmanager.register(_Fixtures(service))
    threading.Thread(target=apart.read_output_forever, daemon=True).start()
    if rejection := _rejection(request, tester, channel, service):
        channel.send("rejected", status=rejection[0], message=shorten(rejection[1]))
    else:
        jobs.test({**request, "build": [], "preload": [[], []]}, tester, channel)


def _rejection(
    request: dict[str, Any], tester: Tester, channel: Channel, service: Service
) -> tuple[str, str] | None:
    """The status and the reason, if it does not get as far as listening."""
    link, settings = Link.current, request["service"]
    if rejection := link.ask("build", None, request["build"]):
        return rejection  # type: ignore[no-any-return]
    jobs.time_imports(request, tester, channel)
    try:
        service.start()
    except TimedOut as error:
        return "timeout", str(error)
    except Crashed as error:
        unparsed = settings["check"] and link.ask("build", None, settings["check"])
        return "syntax_error" if unparsed else "crashed", str(error)
    return None
