"""The solution's side: a process that imports it and answers calls, and the keeper that starts it.

Both are forked before the job is read, so their memory holds no test and no secret.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import array
import ctypes
import logging
import operator
import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from time import process_time
from types import CodeType
from typing import Any, NoReturn

from . import _forking
from .channel import complaint, describe, message_of
from .wire import CLEAR, HEADER, START, Parcel

LONG_SERIES = 20
"""From this many jobs on, huge pages repay the time that it takes to make them."""
_SLOW_SECONDS = 0.004
_read, _write = os.read, os.write  # Bound now, because tests and solutions patch `os`.


def split(walled: bool) -> tuple[int, socket.socket]:
    """Start the keeper. Returns its process id and our line to it.

    With `walled`, we hold the capabilities to give it namespaces, and give them up afterwards.
    """
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    if walled:
        keeper = _forking.fork_apart()
    else:
        _forking.allow_tracing(False)
        keeper = os.fork()
    if keeper == 0:
        try:
            ours.close()
            _keep(theirs, walled)
        finally:
            os._exit(1)
    theirs.close()
    return keeper, ours


def _keep(control: socket.socket, walled: bool) -> None:
    """Take orders: to clear the scratch folders, or to run one solution process.

    An order that lists cores has it build the wall first. It says how the process ended once all
    that it started has too.
    """
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    os.close(nowhere)
    interrupt = _signal.signal(_signal.SIGINT, _signal.SIG_DFL)  # Process 1 is then deaf to it.
    limits, cleared = _limits(), 0
    # A solution is to find an interpreter without pytest's hooks.
    logging.root.handlers.clear()
    sys.meta_path[:] = [it for it in sys.meta_path if "pytest" not in type(it).__module__]
    sys.path.insert(0, os.getcwd())
    while True:
        order, attached, _, _ = control.recvmsg(4096, socket.CMSG_SPACE(8))
        if order == CLEAR:
            _forking.clear()
            if (cleared := cleared + 1) == LONG_SERIES:
                _forking.use_huge_pages()
            # A process may lower the limits of another of its user, and we would pass them on.
            control.send(b"ok" if _limits() == limits else b"no")
            continue
        if order != START:
            os.sched_setaffinity(0, map(int, order.split()))
            _forking.wall("solution.")
        line, output = array.array("i", attached[0][2])
        if (solution := os.fork()) == 0:
            # Here and below, the plainest calls: each page that a fork touches is copied.
            os.close(control.fileno())
            _signal.signal(_signal.SIGINT, interrupt)
            _become_solution(line, output, walled)
        os.close(line)
        os.close(output)
        while (ended := os.wait())[0] != solution:
            pass
        with suppress(ProcessLookupError):
            os.kill(-1 if walled else -solution, signal.SIGKILL)
        with suppress(ChildProcessError):
            while True:
                os.wait()
        control.send(b"%d" % ended[1])


def _limits() -> list[tuple[int, int]]:
    return list(map(resource.getrlimit, range(resource.RLIMIT_RTTIME + 1)))


def _become_solution(line: int, output: int, walled: bool) -> NoReturn:
    try:
        os.setsid()
        if walled:
            _forking.confine(own_ipc=True)
        else:
            _forking.allow_tracing(True)
        _forking.reseed()
        os.set_inheritable(line, False)
        for stream in (1, 2):
            os.dup2(output, stream)
        os.close(output)
        _Server().serve(line)
    finally:
        os._exit(0)


class _Server:
    def __init__(self) -> None:
        self._held: dict[int, object] = {}

    def serve(self, line: int) -> None:
        pid = os.getpid()
        _send(line, b"!")
        while header := _receive(line, HEADER.size):
            parcel = Parcel(self._describe, lambda _, key: self._held[key], exact=False)
            changes, action, *arguments = parcel.unpack(_receive(line, HEADER.unpack(header)[1]))
            try:
                if changes:
                    _adopt(**changes)
                reply: tuple[Any, ...] = (True, _ACTIONS[action](*arguments))
            except BaseException as error:
                reply = (False, (type(error), message_of(error), error.args, _attributes(error)))
            for stream in (sys.stdout, sys.stderr):
                try:  # noqa: SIM105
                    stream.flush()
                except Exception:
                    pass
            if os.getpid() != pid:  # The solution forked, and its copy came back to us.
                return
            _send(line, parcel.pack(*reply))

    def _describe(self, value: object) -> list[Any]:
        if issubclass(type(value), type) and issubclass(value, BaseException):  # type: ignore[arg-type]
            kind: Any = value
            bases = [base for base in kind.__bases__ if issubclass(base, BaseException)]
            return ["exception", str(kind.__module__), kind.__name__, *bases]
        self._held[id(value)] = value
        return ["handle", id(value)]


def _receive(line: int, size: int) -> bytes:
    """Less than `size` only at the end."""
    parts = []
    while size and (part := _read(line, min(size, 2**16))):
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def _send(line: int, message: bytes) -> None:
    sent = _write(line, message)
    while sent < len(message):
        sent += _write(line, memoryview(message)[sent:])


def _attributes(error: BaseException) -> dict[str, object]:
    built_in = ("errno", "strerror", "filename") if isinstance(error, OSError) else ()
    of_class = {
        name: value
        for kind in reversed(type(error).__mro__)
        for name, value in vars(kind).items()
        if type(value) in (int, str) and not name.startswith("_")
    }
    return {**of_class, **{name: getattr(error, name) for name in built_in}, **vars(error)}


def _adopt(
    variables: dict[str, str | None] | None = None,
    folder: str | None = None,
    umask: int | None = None,
) -> None:
    """Take on what the test has changed since its last call."""
    for name, value in (variables or {}).items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    if folder is not None:
        os.chdir(folder)
    if umask is not None:
        os.umask(umask)


def import_ahead(names: list[str]) -> dict[str, float]:
    """The seconds taken by each slow one. A failure is left for the solution to meet again."""
    slow = {}
    for name in names:
        package, _, member = name.rpartition(".")
        started = process_time()
        try:
            # As in `from package import member`, where an attribute hides a module of its name.
            if not (package and hasattr(import_module(package), member)):
                import_module(name)
        except BaseException:
            break
        if (seconds := process_time() - started) > _SLOW_SECONDS:
            slow[name] = seconds
    return slow


class _Compiled(SourceFileLoader):
    """Compiles a file. On the meta path, it serves that code to the first import."""

    def __init__(self, file: str) -> None:
        super().__init__(file.rpartition(".")[0], os.path.join(os.getcwd(), file))
        self._code = compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != self.name:
            return None
        sys.meta_path.remove(self)
        return spec_from_file_location(name, self.path, loader=self)

    def get_code(self, name: str) -> CodeType:
        return self._code


def rejection(source: str | None, build: list[str], keep: bool = False) -> tuple[str, str] | None:
    """The status and the reason, if the Python `source` does not compile or the build fails.

    With `keep`, its import need not compile it again.
    """
    if source:
        try:
            compiled = _Compiled(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return "syntax_error", describe(error)
        if keep and not build:  # A build may change the file.
            sys.meta_path.insert(0, compiled)
    if build:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            if subprocess.call(build, stdout=log, stderr=log):
                log.seek(0)
                return "build_failed", complaint(log.read(99999))
    return None


def _build_for_driver(*arguments: Any) -> tuple[str, str] | None:
    from .driving import build

    return build(*arguments)


def _leave(manager: Any, failed: bool) -> None:
    error = RuntimeError() if failed else None
    manager.__exit__(error and type(error), error, None)


def _run(command: list[str], given: bytes) -> tuple[int, bytes, bytes]:
    done = subprocess.run(command, input=given, capture_output=True, check=False)
    return done.returncode, done.stdout, done.stderr


def _listen(app: object, scheme: str) -> int:
    from .web import listen

    return listen(app, scheme)


_ACTIONS: dict[str, Callable[..., object]] = {
    "import": import_module,
    "call": lambda function, named, *positional: function(*positional, **named or {}),
    "enter": lambda manager: manager.__enter__(),
    "leave": _leave,
    "build": partial(rejection, keep=True),
    "build_for_driver": _build_for_driver,
    "preload": import_ahead,
    "run": _run,
    "listen": _listen,
    **{action.__name__: action for action in (getattr, setattr, delattr, isinstance, dir)},
    **{kind.__name__: kind for kind in (str, bytes, bool, int, float)},
    **{action.__name__: action for action in (len, iter, next, repr)},
    **{name: getattr(operator, name) for name in ("getitem", "setitem", "delitem")},
}

_REHEARSED = """
import os
def read(name: str) -> str:
    with open(os.path.join("a", name)) as file:
        return file.read() if name else None
"""


def rehearse() -> None:
    """Answer some calls. Or each fork would specialise this code, and so copy its pages."""
    calls: list[Any] = [("build", "rehearsal.py", []), ("import", "rehearsal"), ("len", "")]
    requests = b"".join(Parcel(list, list, exact=True).pack(None, *call) for call in calls)
    with open("rehearsal.py", "w") as file:
        file.write(_REHEARSED)
    for _ in range(10):
        # With one thread and no fork, these only renew locks that nothing holds.
        ctypes.pythonapi.PyOS_BeforeFork()
        ctypes.pythonapi.PyOS_AfterFork_Child()
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.sendall(requests)
            ours.shutdown(socket.SHUT_WR)
            _Server().serve(theirs.fileno())
        del sys.modules["rehearsal"]
    os.remove("rehearsal.py")
