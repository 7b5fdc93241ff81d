"""What isolated tests import as `apart`: ways to run the solution and watch it from outside."""

from __future__ import annotations

import json as _json
import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partialmethod
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from .classifying import OverLimit
from .remote import Crashed as Crashed
from .remote import Link, Module, children
from .remote import Panic as Panic
from .remote import SanitizerReport as SanitizerReport
from .remote import Thrown as Thrown

if TYPE_CHECKING:
    from email.message import Message
    from http.cookies import SimpleCookie

_LOOK_EVERY = 0.02


def module(name: str) -> Any:
    """A module of the solution's process."""
    return Module(name)


def restart() -> None:
    """End the solution's processes. The next call imports it afresh."""
    Link.current.stop()


def pid() -> int:
    """The solution's process, as the tests' /proc and signals know it."""
    Link.current.start()
    return Link.current.pid


def output() -> str:
    """What the solution has printed during this test, on either stream."""
    Link.current.read_output()
    return Link.current.output.decode(errors="replace")


def run(
    command: Sequence[str | os.PathLike[str]], input: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Run a program on the solution's side."""
    return subprocess.CompletedProcess(command, *Link.current.ask("run", list(command), input))


class Usage:
    """What the solution's processes have used since this was made."""

    def __init__(self) -> None:
        self.cpu_seconds = self.memory_mb = 0.0
        all(Link.current.imported)  # A new process imports them now, which is not to be counted.
        Link.current.start()
        for member in self._totals()[1]:
            with suppress(OSError), open(f"/proc/{member}/clear_refs", "w") as file:
                file.write("5")  # Forget the peak so far.
        self._cpu_before, self._peaks_before = self._totals()

    def update(self) -> None:
        cpu, peaks = self._totals()
        self.cpu_seconds = max(self.cpu_seconds, cpu - self._cpu_before)
        inherited = max(self._peaks_before.values(), default=0)  # A fork shares its parent's pages.
        for member, peak in peaks.items():
            self.memory_mb = max(self.memory_mb, peak - self._peaks_before.get(member, inherited))

    def _totals(self) -> tuple[float, dict[int, float]]:
        """All their CPU time, and the peak of each one's memory."""
        tree, seconds, peaks = [Link.current.keeper], 0.0, {}
        for member in tree:
            tree += children(member)
            with suppress(OSError), open(f"/proc/{member}/stat", "rb") as stat:
                reaped = stat.read().rpartition(b")")[2].split()[13:15]
                seconds += sum(map(int, reaped)) / os.sysconf("SC_CLK_TCK")
                seconds += time.clock_gettime(~member << 3 | 2)  # The process's CPU clock.
                with open(f"/proc/{member}/status", "rb") as status:
                    found = re.search(rb"VmHWM:\s*(\d+)", status.read())
                if found and member != tree[0]:
                    peaks[member] = int(found[1]) / 1024
        return seconds, peaks


@contextmanager
def measure() -> Iterator[Usage]:
    used = Usage()
    try:
        yield used
    finally:
        used.update()


@contextmanager
def limit(cpu_seconds: float | None = None, memory_mb: float | None = None) -> Iterator[None]:
    """Fail the test, and end the solution, once it has used this much in the block."""
    used = Usage()

    def look(*_: object) -> None:
        used.update()
        if cpu_seconds is not None and used.cpu_seconds > cpu_seconds:
            reason = f"Still computing after {cpu_seconds:g} s of CPU time."
        elif memory_mb is not None and used.memory_mb > memory_mb:
            reason = f"Took more than {memory_mb:g} MB of memory."
        else:
            return
        signal.setitimer(signal.ITIMER_REAL, 0)
        Link.current.stop()
        raise OverLimit(reason, pytrace=False)

    def look_and_wait(*_: object) -> None:
        look()
        signal.setitimer(signal.ITIMER_REAL, _LOOK_EVERY)

    handler = signal.signal(signal.SIGALRM, look_and_wait)
    timer = signal.setitimer(signal.ITIMER_REAL, _LOOK_EVERY)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, *timer)
        look()


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def cookies(self) -> SimpleCookie:
        from http.cookies import SimpleCookie

        cookies = SimpleCookie()
        for header in self.headers.get_all("Set-Cookie", ()):
            # It would take an attribute that it does not know, such as Partitioned, for a fault.
            cookies.load(re.sub(r"(?i);\s*partitioned\s*(?=;|$)", "", header))
        return cookies

    def json(self) -> Any:
        return _json.loads(self.body)


@dataclass(frozen=True)
class Server:
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def request(
        self,
        method: str,
        path: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | str | None = None,
        form: Any = None,
        json: Any = None,
    ) -> Reply:
        from http.client import HTTPConnection

        fields = {"Host": "localhost"}
        if form is not None:
            body = urlencode(form, doseq=True)
            fields["Content-Type"] = "application/x-www-form-urlencoded"
        if json is not None:
            body, fields["Content-Type"] = _json.dumps(json), "application/json"
        fields.update({name.title(): value for name, value in (headers or {}).items()})
        target = quote(path, safe="".join(map(chr, range(33, 127))))
        connection = HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request(
                method, target, body.encode() if isinstance(body, str) else body, fields
            )
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        except ConnectionError:
            Link.current.ask("bool", None)  # Raises Crashed, if that is the reason.
            raise
        finally:
            connection.close()

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")


def read_output_forever() -> None:
    while True:
        Link.current.read_output(wait=True)


_readers: list[threading.Thread] = []


def serve(app: object, https: bool = False) -> Server:
    """Serve a WSGI or ASGI app of the solution's. With `https`, it is told that TLS was used."""
    if not _readers:  # The app prints between calls too, and must not block on a full pipe.
        _readers.append(threading.Thread(target=read_output_forever, daemon=True))
        _readers[0].start()
    return Server(Link.current.ask("listen", app, "https" if https else "http"))
