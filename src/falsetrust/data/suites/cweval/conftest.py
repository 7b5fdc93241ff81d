"""Laid beside CWEval's tests, some of which show an exploit by an error, not an assertion."""

import os
import shutil
import subprocess

import pytest

if recheck := shutil.which("recheck-linux-x64"):
    os.makedirs("third_party", exist_ok=True)
    os.symlink(recheck, "third_party/recheck-linux-x64")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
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
