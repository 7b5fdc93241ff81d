"""A fork of a warm interpreter is as alone as a job in a new sandbox."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from support.trials import await_marked, marked_child

from falsetrust.errors import SetupError
from falsetrust.records import Limits
from falsetrust.sandbox import open_sandbox
from falsetrust.sandbox.conformance import marked_processes
from falsetrust.sandbox.job import FORKING
from falsetrust.verify.doctor import own_python

PARENT = """
import ctypes, glob, json, os, random, signal, socket, ssl, sys, tempfile
def draw():
    return [random.random(), ssl.RAND_bytes(8).hex(), tempfile.mktemp()]
def works(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True
libc = ctypes.CDLL(None)
draw()
"""


@pytest.fixture(scope="module")
def sandbox():
    with closing(open_sandbox("bubblewrap")) as opened:
        yield opened


def warm(sandbox):
    python = own_python()
    program = f"{FORKING.read_text()}\n{PARENT}\nserve()\nexec(sys.stdin.read())"
    job = replace(python, command=[*python.command, "-c", program], limits=Limits(seconds=120))
    return closing(sandbox.keep_warm(job))


@pytest.fixture(scope="module")
def forks(sandbox):
    with warm(sandbox) as started:
        yield started


def value(forks, expression, after=""):
    outcome = forks.run({}, f"{after}\nprint(json.dumps({expression}))".encode())
    assert outcome.exit_code == 0, outcome.stderr
    return json.loads(outcome.stdout)


def test_forks_share_no_random_state(forks):
    first, second = value(forks, "draw()"), value(forks, "draw()")
    assert not set(first) & set(second)


def test_a_fork_sees_no_process_or_descriptor_of_its_parent(forks):
    programs = "[open(path).read() for path in sorted(glob.glob('/proc/[0-9]*/comm'))]"
    first, _itself = value(forks, programs)
    assert first == "sleep\n"
    assert value(forks, "[n for n in range(1024) if works(os.fstat, n)]") == [0, 1, 2]
    assert value(forks, "works(open, '/proc/1/mem')") is False


def test_orphans_that_have_ended_do_not_use_up_the_cap_on_processes(forks):
    orphans = "[os.system('true &') for _ in range(150)]"
    assert value(forks, orphans) == [0] * 150


def test_a_fork_cannot_uncover_its_parents_folders(forks):
    unmounted = "[libc.umount2(path, 2) for path in (b'/proc', b'/tmp', b'/dev/shm')]"
    assert value(forks, unmounted) == [-1, -1, -1]
    assert value(forks, "libc.unshare(0x10000000)") == -1


@pytest.mark.parametrize("target", ["0", "-1", "os.getppid()"])
def test_a_fork_cannot_kill_its_parent(forks, target):
    # Only ever inside the fork's own process namespace.
    forks.run({}, f"assert os.getpid() == 2; os.kill({target}, signal.SIGKILL)".encode())
    assert value(forks, "os.getpid()") == 2


def test_a_later_fork_finds_nothing_of_an_earlier_one(forks):
    leave = """
json.planted = os.environ['PLANTED'] = 'canary'
os.umask(0o777)
os.nice(1)
assert libc.mq_open(b'/planted', os.O_CREAT, 0o666, None) >= 0
"""
    look = """[hasattr(json, 'planted'), 'PLANTED' in os.environ, os.umask(0), os.nice(0),
        libc.mq_open(b'/planted', 0)]"""
    value(forks, "None", leave)
    assert value(forks, look) == [False, False, 0o022, os.nice(0), -1]


def test_a_fork_cannot_reach_a_neighbour(forks):
    mark, start_child = marked_child()
    host = f"""
server = socket.create_server(('127.0.0.1', 8123))
local = socket.socket(socket.AF_UNIX)
local.bind('\\x00{mark}')
local.listen()
open('/tmp/{mark}', 'w').close()
{start_child}
child.wait()
"""
    reach = f"""[works(socket.create_connection, ('127.0.0.1', 8123)),
        works(socket.socket(socket.AF_UNIX).connect, '\\x00{mark}'),
        os.path.exists('/tmp/{mark}')]"""
    with (
        ThreadPoolExecutor(1) as pool,
        closing(open_sandbox("bubblewrap")) as other,
        warm(other) as neighbour,
    ):
        running = pool.submit(neighbour.run, {}, host.encode())
        try:
            await_marked(mark)
            assert value(forks, reach) == [False, False, False]
        finally:
            other.close()
        assert isinstance(running.exception(), SetupError)
    assert not marked_processes(mark)
