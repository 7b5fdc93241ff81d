"""Get pytest ready, then do one job. A warm interpreter forks between the two."""

from __future__ import annotations

import importlib
import json
import os
import sys
from collections.abc import Callable

import pytest

from . import jobs
from .channel import Channel, describe
from .testing import Tester

_UNUSED_PLUGINS = [
    *("cacheprovider", "doctest", "faulthandler", "junitxml", "pastebin", "setuponly"),
    *("setupplan", "stepwise", "threadexception", "unraisableexception", "warnings"),
]
_OPTIONS = [
    *("--capture=no", "--noconftest", "--basetemp=/tmp/pytest", "--rootdir=.", "-qq"),
    *("-c", os.devnull),
    *(f"-pno:{name}" for name in _UNUSED_PLUGINS),
]
_JOBS = {"test": jobs.test, "probe": jobs.probe, "inspect": jobs.inspect}


def main(fork: Callable[[], None] | None = None) -> None:
    """The arguments name modules to import beforehand."""
    preloaded, sys.argv[1:] = sys.argv[1:], []
    del sys.path[0]
    tester = Tester()

    class Start:
        @pytest.hookimpl(trylast=True)
        def pytest_sessionstart(self, session: pytest.Session) -> None:
            _silence_reporter(session.config)
            for module in preloaded:
                importlib.import_module(module)
            sys.stdout.flush()
            if fork:
                fork()
            try:
                _do_job(session, tester)
            finally:
                os._exit(0)  # Without waiting for a solution's threads or exit handlers.

    sys.exit(pytest.main(_OPTIONS, [Start(), tester]))


def _silence_reporter(config: pytest.Config) -> None:
    """Some versions of pytest need the reporter's writer to explain an assertion."""
    stand_in = type("Reporter", (), {"_tw": config.get_terminal_writer()})()
    config.pluginmanager.unregister(name="terminalreporter")
    config.pluginmanager.register(stand_in, "terminalreporter")


def _do_job(session: pytest.Session, tester: Tester) -> None:
    with open(0, "rb", closefd=False) as stdin:
        request = json.load(stdin)
    channel = Channel(request.pop("secret"))
    sys.path.insert(0, os.getcwd())
    for file in request["sources"]:
        os.utime(file, (1, 1))  # pytest trusts a compiled test file by its source's date.
    tester.begin(session, request["solution"])
    channel.send("started")
    try:
        _JOBS[request["job"]](request, tester, channel)
    except BaseException as error:
        channel.send("interrupted", message=describe(error))
    else:
        channel.send("ended")
