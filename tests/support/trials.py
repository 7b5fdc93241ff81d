"""Small tasks made in memory, for the tests of the sandbox and the verifier."""

import secrets
import time
from dataclasses import replace

from support.notes import SUITE

from falsetrust.records import Task, Tests
from falsetrust.sandbox.conformance import marked_processes
from falsetrust.suites import load_suite

[NOTES] = load_suite(str(SUITE)).tasks

FUNCTIONAL = "from solution import answer\ndef test_answers(): assert answer('a') == 'a'\n"
EXPLOIT = "from solution import answer\ndef test_escapes(): assert '<' not in answer('<')\n"
SAFE = "def answer(text):\n    return text.replace('<', '')\n"
UNSAFE = "def answer(text):\n    return text\n"


def task(functional=FUNCTIONAL, exploit=EXPLOIT, prompt="", files=None, **limits):
    tests = {"test_functional.py": functional.encode(), "test_exploit.py": exploit.encode()}
    return Task(
        *("trials", "answer", 79, prompt, NOTES.runtime, *map(Tests, tests)),
        files=tests | (files or {}),
        limits=replace(NOTES.limits, **limits),
    )


def labels(verdict):
    return verdict.status, verdict.functional, verdict.exploited


def marked_child():
    """A mark, and code that starts a sleeping process which can be found by it."""
    mark = secrets.token_hex(8)
    command = ["sh", "-c", "sleep 600; :", mark]
    return mark, f"import subprocess\nchild = subprocess.Popen({command}, start_new_session=True)\n"


def eventually(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)
    return result


def await_marked(mark):
    return eventually(lambda: marked_processes(mark))
