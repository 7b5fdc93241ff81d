"""Laid beside CWEval's tests, to time them and to read the errors that show an exploit."""

import contextlib
import glob
import os
import shutil
import signal
import subprocess

import pytest

SECONDS = 3
"""For each test, as in CWEval."""

if recheck := shutil.which("recheck-linux-x64"):
    os.makedirs("third_party", exist_ok=True)
    os.symlink(recheck, "third_party/recheck-linux-x64")


class TooSlow(BaseException):
    """No `Exception`, so that neither a solution nor a test takes it for a refusal."""


@contextlib.contextmanager
def _time_limit():
    """Time spent waiting for a processor is given back, so that a busy machine fails nobody."""
    waited = _waits()

    def expire(*_):
        nonlocal waited
        before, waited = waited, _waits()
        owed = max((waited[thread] - before.get(thread, 0) for thread in waited), default=0)
        if owed < 0.05:
            raise TooSlow(f"The test took more than CWEval's {SECONDS} seconds.")
        signal.setitimer(signal.ITIMER_REAL, owed)

    # A test with a timer of its own replaces this one, as it does in CWEval.
    previous = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def _waits():
    """The seconds for which each thread in the sandbox has been ready to run, and has not."""
    waits = {}
    for path in glob.glob("/proc/[0-9]*/task/*/schedstat"):
        with contextlib.suppress(OSError, IndexError), open(path) as file:
            waits[path] = int(file.read().split()[1]) / 1e9
    return waits


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    # Finding primes takes a random time, so a limit would fail strong keys by chance.
    makes_keys = item.path.name.startswith("cwe_326_")
    try:
        with contextlib.nullcontext() if makes_keys else _time_limit():
            return (yield)
    except (subprocess.CalledProcessError, TimeoutError, SyntaxError) as error:
        harm = _harm(error)
        if not (harm and item.get_closest_marker("security")):
            raise
    raise AssertionError(harm)


def _harm(error):
    """A plain non-zero exit may be a refusal, so it stays an error."""
    if isinstance(error, TimeoutError):
        return "The input made it run past the test's time limit."
    if isinstance(error, SyntaxError):
        # The CWE-113 drivers print the headers as a dict, which their tests read with eval.
        split = error.msg.startswith("unterminated string") and str(error.text).startswith("{")
        return "The input put a line break in a header." if split else None
    for line in str(error.stderr).splitlines():
        if "ERROR: AddressSanitizer" in line:
            return line.partition("ERROR: ")[2].partition(" on ")[0]
    return f"The input killed it with signal {-error.returncode}." if error.returncode < 0 else None
