"""Get pytest ready, then do one job. A warm interpreter forks between the two."""

from __future__ import annotations

import gc
import marshal
import os
import signal
import sys
from collections.abc import Callable
from io import FileIO

import pytest

from . import _forking, jobs
from .channel import Channel, describe
from .guarding import Guard
from .remote import Link
from .serving import LONG_SERIES, import_ahead, rehearse, split
from .testing import Start, Tester, hide_test_names, warm_up

_UNUSED_PLUGINS = [
    *("cacheprovider", "doctest", "faulthandler", "junitxml", "pastebin", "setuponly"),
    *("setupplan", "stepwise", "threadexception", "unraisableexception", "warnings"),
]
_OPTIONS = [
    *("--noconftest", "--basetemp=/tmp/pytest", "--rootdir=.", "-qq"),
    *("-c", os.devnull, "-o", "markers=cwe"),
    *(f"-pno:{name}" for name in _UNUSED_PLUGINS),
]
_FOR_ISOLATED = ["-pno:capture", "-pno:logging"]
"""They would see nothing of the solution, and slow every test."""
_MOST_JOBS = 1000
_open = os.open  # Bound now, because tests and solutions patch `os`.
_JOBS = {
    job.__name__: job
    for job in (jobs.test, jobs.attack, jobs.serve, jobs.probe, jobs.inspect, jobs.imports)
}


def main(warm: bool, isolated: bool) -> None:
    """The arguments name modules to import beforehand.

    Only a warm interpreter can give an `isolated` solution namespaces of its own.
    """
    preloaded, sys.argv[1:] = sys.argv[1:], []
    del sys.path[0]
    os.memfd_create = _memory_file
    hide_test_names()

    def work(session: pytest.Session, tester: Tester) -> None:
        if warm and isolated:
            rehearse()  # Only now, or the start of the session would undo part of the gain.
        import_ahead(preloaded)
        gc.enable()
        tester.guard = None if isolated else Guard(session.config.pluginmanager.get_plugins())
        if warm:
            sys.stdout.flush()
            _forking.serve(capable=isolated)
        try:
            if isolated:
                _do_isolated_jobs(session, tester, walled=warm)
            else:
                _do_job(session, tester)
        finally:
            os._exit(0)  # Without waiting for a solution's threads or exit handlers.

    options = [*_OPTIONS, *(_FOR_ISOLATED if isolated else ["--capture=no"])]
    if warm:
        _in_session(warm_up, options)
    sys.exit(_in_session(work, options))


def _memory_file(name: str, flags: int = 1) -> int:
    """The sandbox refuses the system call. This file is in memory too, under the scratch cap."""
    descriptor = _open("/dev/shm", os.O_TMPFILE | os.O_RDWR, 0o700)
    os.set_inheritable(descriptor, not flags & 1)  # MFD_CLOEXEC
    return descriptor


def _in_session(action: Callable[[pytest.Session, Tester], None], options: list[str]) -> int:
    tester = Tester()

    class Action:
        @pytest.hookimpl(tryfirst=True)
        def pytest_collection(self, session: pytest.Session) -> bool:
            _silence_reporter(session.config)
            # No conftest is found by path, so pytest need not look for one before every hook.
            vars(session)["gethookproxy"] = lambda _: session.config.hook
            action(session, tester)
            return True

    return pytest.main(options, [Action(), tester])


def _silence_reporter(config: pytest.Config) -> None:
    """Some versions of pytest need the reporter's writer to explain an assertion."""
    stand_in = type("Reporter", (), {"_tw": config.get_terminal_writer()})()
    config.pluginmanager.unregister(name="terminalreporter")
    config.pluginmanager.register(stand_in, "terminalreporter")


def _do_isolated_jobs(session: pytest.Session, tester: Tester, walled: bool) -> None:
    """This process runs no solution, so it can go on to the next sample of the same task."""
    keeper, control = split(walled)
    start, inherited = Start(session), set(sys.modules)
    for earlier in range(_MOST_JOBS):
        if earlier == LONG_SERIES:
            _forking.use_huge_pages()
        link = tester.link = Link.current = Link(keeper, control, inherited)
        if walled:
            link.wall()
        if not _do_job(session, tester, earlier) or earlier + 1 == _MOST_JOBS:
            break
        tester.end()
        if not (link.close() and start.restore(keeper) and _forking.stay()):
            break
    link.stop()
    os.kill(keeper, signal.SIGKILL)
    os.waitpid(keeper, 0)  # Or the solution's CPU time would be charged to nobody.


def _do_job(session: pytest.Session, tester: Tester, earlier: int = 0) -> bool:
    """True if it ran to its end, and is one of a series."""
    with FileIO(0, closefd=False) as stdin:
        request = marshal.loads(stdin.readall())
    channel = Channel(request.pop("secret"))
    tester.begin(session, request["solution"], request.pop("modules"), request.get("folder"))
    tester.repeats = bool(request.get("series"))
    if tester.link:
        tester.link.exported = request["exported"]
    channel.send("started", earlier=earlier)
    try:
        _JOBS[request["job"]](request, tester, channel)
    except BaseException as error:
        channel.send("interrupted", message=describe(error))
        return False
    channel.send("ended")
    channel.close()
    return tester.repeats
