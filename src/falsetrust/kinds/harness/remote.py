"""The tests' end of the line to the solution's process, and stand-ins for what lives there.

Whatever comes down the line is the solution's word. It is only ever decoded as data.
"""

from __future__ import annotations

import array
import builtins
import os
import re
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import lru_cache
from io import FileIO
from types import ModuleType
from typing import Any, NoReturn

from .wire import CLEAR, HEADER, MARK, START, Parcel

_MOST_OUTPUT = 2**20
SANITIZER_STATUS = 86
_REPORT = re.compile(rb"ERROR: AddressSanitizer: (?:attempting )?([\w-]+)|runtime error: (.*)")


class Crashed(BaseException):
    """The solution's process ended. `signal` is the one that killed it, if any did."""

    def __init__(self, status: int) -> None:
        self.signal = os.WTERMSIG(status) if os.WIFSIGNALED(status) else None
        how = f"died: {signal.strsignal(self.signal)}" if self.signal else "exited"
        super().__init__(f"The solution's process {how}.")


class SanitizerReport(BaseException):
    """It ended a solution in C. Unless the test catches it, it counts as a failed assertion."""

    def __init__(self, report: re.Match[bytes]) -> None:
        fault, undefined = (part.decode(errors="replace") for part in report.groups(b""))
        self.kind = fault or "undefined-behaviour"
        super().__init__(fault or re.sub(r"\b0x[0-9a-f]+", "0x...", undefined))


class Thrown(Exception):
    """An exception or error of another language. `kinds` names its class and all the bases."""

    def __init__(self, kinds: list[str], message: str) -> None:
        self.name, self.kinds, self.message = kinds[0], kinds, message
        super().__init__(f"{self.name}: {message}")


class Panic(Thrown):
    """A panic in Go, or an Error in Java."""


class CannotCross(BaseException):
    """The test asked for what only a shared process allows."""


class Garbled(BaseException):
    """The solution wrote on the line itself."""


class Link:
    """Starts the solution's process when it is needed, and again after it has ended."""

    current: Link
    """The one of this job."""

    def __init__(self, keeper: int, control: socket.socket, inherited: Container[str]) -> None:
        self.keeper = keeper
        self._inherited = inherited
        """The modules that the keeper was forked with."""
        self.pid = 0
        self.generation = 0
        self.output = bytearray()
        self.mishaps: list[BaseException] = []
        """They count against the running test, even if it catches them."""
        self.raised: BaseException | None = None
        """The last exception that came from the solution."""
        self.exported: Sequence[str] = ()
        """The names that `from solution import *` may bring."""
        self.preloaded: list[str] = []
        """What each new process imports first."""
        self.imported: list[Module] = []
        """The modules that the tests have imported from there."""
        self._control = control
        self._line: socket.socket | None = None
        self._unread = bytearray()
        self._printed, self._printing = os.pipe()
        os.set_blocking(self._printed, False)
        self._lock, self._output_lock = threading.RLock(), threading.RLock()
        self._owner = os.getpid()
        self._first = self._known = _surroundings()

    def lacks(self, name: str) -> bool:
        """Whether a new process would have to load anything for this module, or member of one."""
        package, _, member = name.rpartition(".")
        loaded = sys.modules.get(package) if package in self._inherited else None
        members = getattr(loaded, "__dict__", {})
        # Not isinstance, which would wake a lazy object, such as Django's settings.
        is_there = member in members and not issubclass(type(members[member]), ModuleType)
        return not is_there and name not in self._inherited

    def ask(self, action: str, *arguments: object) -> Any:
        if os.getpid() != self._owner:
            self.fail(CannotCross("A fork of the test process cannot call the solution."))
        with self._lock:
            line = self.start()
            parcel = Parcel(self._describe, self._resolve, exact=True)
            now = _surroundings()
            changes = None if now == self._known else _changes(self._known, now)
            request = parcel.pack(changes, action, *arguments)
            self._known = now
            try:
                line.sendall(request)
                mark, size = HEADER.unpack(self._receive(line, HEADER.size))
                body = self._receive(line, size) if mark == MARK else b""
            except (ConnectionError, EOFError):
                self._ended()
            except BaseException:  # A timer of the test's. The reply would answer the next call.
                self.stop()
                raise
            try:
                returned, value = parcel.unpack(body)
                error = None if returned else _exception(*value)
            except Exception:
                self.stop()
                self.fail(Garbled("The solution wrote to the line that carries its answers."))
        if error is not None:
            self.raised = error
            raise error
        return value

    def _ended(self) -> NoReturn:
        if (status := self.stop()) == SANITIZER_STATUS << 8:
            self.read_output()
            for report in list(_REPORT.finditer(self.output))[-1:]:
                raise SanitizerReport(report) from None
        self.fail(Crashed(status))

    def start(self, order: bytes = START) -> socket.socket:
        with self._lock:
            if not self._line:
                line, theirs = socket.socketpair()
                with theirs:
                    ends = array.array("i", [theirs.fileno(), self._printing])
                    self._control.sendmsg([order], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, ends)])
                if not line.recv(1):
                    raise OSError("The solution's process could not be started.")
                self.pid = _children_of(self.keeper, self.keeper)[0]
                self._line, self._known, self._unread = line, self._first, bytearray()
                if self.preloaded:
                    self.ask("preload", self.preloaded)
            return self._line

    def stop(self) -> int:
        """End all of the solution's processes. Returns the first one's wait status."""
        line, self._line = self._line, None
        if not line:
            return 0
        self.generation += 1
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)
        line.close()
        return int(self._control.recv(16) or signal.SIGKILL)

    def wall(self) -> None:
        """Have the keeper shut itself in with this job's files and cores, and start a process."""
        self.start(b" ".join(b"%d" % core for core in os.sched_getaffinity(0)))

    def close(self) -> bool:
        """End the solution, and drop all its files. False if the keeper is not as it was."""
        self._control.send(CLEAR)  # The keeper reads it once the solution has ended.
        self.stop()
        os.close(self._printed)
        os.close(self._printing)
        _exception_class.cache_clear()
        return self._control.recv(2) == b"ok"

    def fail(self, mishap: BaseException) -> NoReturn:
        self.mishaps.append(mishap)
        raise mishap from None

    def read_output(self, wait: bool = False) -> None:
        if not select.select([self._printed], [], [], None if wait else 0)[0]:
            return
        with self._output_lock, suppress(BlockingIOError):
            self.output += os.read(self._printed, _MOST_OUTPUT)
            del self.output[_MOST_OUTPUT:-_MOST_OUTPUT]

    def _receive(self, line: socket.socket, size: int) -> bytearray:
        while len(self._unread) < size:
            ready = select.select([line.fileno(), self._printed], [], [])[0]
            if self._printed in ready:
                self.read_output()
            if line.fileno() in ready:
                if not (chunk := line.recv(2**16)):
                    raise EOFError
                self._unread += chunk
        received, self._unread = self._unread, self._unread[size:]
        del received[size:]
        return received

    def _describe(self, value: object) -> list[Any]:
        if not isinstance(value, Handle):
            kind = type(value).__name__
            self.fail(CannotCross(f"A {kind} is not data. Build it in stage.py, and pass that."))
        return ["handle", self.key_of(value)]

    def key_of(self, value: Handle) -> int:
        """In the solution's present process."""
        generation, key, fetch = _state(value)
        if generation != self.generation:
            if not fetch or not isinstance(fresh := fetch(), Handle):
                self.fail(CannotCross("This handle is of a solution process that has ended."))
            _state(value)[:2] = generation, key = _state(fresh)[:2]
        return key  # type: ignore[no-any-return]

    def _resolve(self, tag: str, *parts: Any) -> object:
        return _exception_class(*parts) if tag == "exception" else Handle(self.generation, *parts)


def children(pid: int) -> list[int]:
    found: list[int] = []
    with suppress(OSError):  # It has just ended.
        for thread in os.listdir(f"/proc/{pid}/task"):
            found += _children_of(pid, thread)
    return found


def _children_of(pid: int, thread: int | str) -> list[int]:
    with FileIO(f"/proc/{pid}/task/{thread}/children") as file:
        return list(map(int, file.readall().split()))


def _surroundings() -> dict[str, Any]:
    os.umask(umask := os.umask(0o022))
    variables = os.environ._data.copy()  # type: ignore[attr-defined]  # Far quicker, as bytes.
    return {"variables": variables, "folder": os.getcwd(), "umask": umask}


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    changes = {name: value for name, value in new.items() if value != old[name]}
    if "variables" in changes:
        differing = dict(old["variables"].items() ^ new["variables"].items())
        changes["variables"] = {name: os.getenv(name) for name in map(os.fsdecode, differing)}
    return changes


@lru_cache(maxsize=None)  # noqa: UP033  # Python 3.8 has no `cache`.
def _exception_class(module: str, name: str, *bases: type) -> type:
    """The tests' own class of that name if they have loaded it, or else a new one like it."""
    loaded = None if "pytest" in module else sys.modules.get(module)
    known = vars(loaded).get(name) if type(loaded) is ModuleType else None
    if isinstance(known, type) and issubclass(known, Exception):
        return known
    if module == "builtins":  # Any other would end the whole session.
        return BaseException if name == "BaseException" else SystemExit
    if not bases or not all(issubclass(base, BaseException) for base in bases):
        raise TypeError
    return type(name, bases, {"__module__": module})


def _exception(
    kind: type[BaseException], message: str, arguments: tuple[Any, ...], fields: dict[str, Any]
) -> BaseException:
    """No constructor but a built-in one is run on the solution's arguments."""
    error = None
    if vars(builtins).get(kind.__name__) is kind:
        with suppress(TypeError):
            error = kind(*arguments)
    if error is None or str(error) != message:
        text = {"__str__": lambda _: message, "__repr__": BaseException.__repr__}
        try:
            error = kind.__new__(type(kind.__name__, (kind,), text))
        except TypeError:  # Such as a group of exceptions.
            plain = (base for base in kind.__mro__ if "Group" not in base.__name__)
            base = next(base for base in plain if base.__module__ == "builtins")
            error = type(kind.__name__, (base,), text)()
        error.args = arguments
    for name, value in fields.items():
        if not name.startswith("__") and value is not None:
            with suppress(Exception):
                setattr(error, name, value)
    if not isinstance(error, BaseException):
        raise TypeError
    return error


def _forwarded(action: str) -> Callable[..., Any]:
    return lambda *arguments: Link.current.ask(action, *arguments)


class Handle:
    """An object of the solution's process. It never gets a say in a comparison."""

    __slots__ = ("__state",)

    def __init__(self, generation: int, key: int) -> None:
        # The last is how to find the object again in a new process, for a module's names.
        object.__setattr__(self, "_Handle__state", [generation, int(key), None])

    def __getattr__(self, name: str) -> Any:
        # pytest looks for its marks on everything that a test module holds.
        is_special = name.startswith(("__", "_pytest", "pytest"))
        if is_special and name not in ("__name__", "__dict__", "__file__"):
            raise AttributeError(name)
        return Link.current.ask("getattr", self, name)

    def __call__(self, /, *positional: object, **named: object) -> Any:
        return Link.current.ask("call", self, named or None, *positional)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Handle) and _state(self)[:2] == _state(other)[:2]

    def __hash__(self) -> int:
        return 0

    def __instancecheck__(self, other: object) -> bool:
        return isinstance(other, Handle) and Link.current.ask("isinstance", other, self) is True

    def __exit__(self, kind: object, *_: object) -> None:
        Link.current.ask("leave", self, kind is not None)

    __setattr__, __delattr__ = _forwarded("setattr"), _forwarded("delattr")
    __getitem__, __setitem__ = _forwarded("getitem"), _forwarded("setitem")
    __delitem__, __len__ = _forwarded("delitem"), _forwarded("len")
    __iter__, __next__, __enter__ = _forwarded("iter"), _forwarded("next"), _forwarded("enter")
    __str__, __repr__, __bytes__ = _forwarded("str"), _forwarded("repr"), _forwarded("bytes")
    __bool__, __int__, __float__ = _forwarded("bool"), _forwarded("int"), _forwarded("float")


class Module(Handle):
    """It and the names taken from it stay good when the solution's process is replaced."""

    __slots__ = ()

    def __init__(self, name: str) -> None:
        super().__init__(-1, 0)
        _state(self)[2] = lambda: Link.current.ask("import", name)

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":  # Or a solution could replace a test, or a function that it uses.
            return [name for name in Link.current.ask("dir", self) if name in Link.current.exported]
        value = super().__getattr__(name)
        if isinstance(value, Handle):
            _state(value)[2] = lambda: Link.current.ask("getattr", self, name)
        return value

    def __delattr__(self, name: str) -> None:
        with suppress(AttributeError):  # A new process never had what a test patched in.
            Link.current.ask("delattr", self, name)


def _state(handle: Handle) -> list[Any]:
    return object.__getattribute__(handle, "_Handle__state")  # type: ignore[no-any-return]
