"""What any sandbox must do, as checks that are harmless even if it does none of it.

A check is given a function that runs a Python script under `LIMITS`, and says if the promise held.
"""

import json
import os
import secrets
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from falsetrust.records import Limits
from falsetrust.sandbox.job import (
    ENVIRONMENT,
    FORKING,
    ForkingSandbox,
    Job,
    Outcome,
    Sandbox,
)

LIMITS = Limits(seconds=1.5, memory_mb=100, cpus=1, processes=16, scratch_mb=8, output_kb=16)

RunScript = Callable[[str, Mapping[str, bytes]], Outcome]
Check = Callable[[RunScript], bool]

CHECKS: dict[str, Check] = {}
"""By the promise that each one checks."""

_PRELUDE = """
import glob, json, os, socket, subprocess, sys, time
def works(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True
def start(script, *arguments):
    return subprocess.Popen([sys.executable, "-Sc", script, *arguments], start_new_session=True)
"""
_RUN_INPUT = "import sys; exec(sys.stdin.read(), {})"


def cold_scripts(sandbox: Sandbox, python: Job) -> RunScript:
    """`python` is a job that starts an interpreter in this sandbox."""
    job = replace(python, command=[*python.command, "-c", _RUN_INPUT], limits=LIMITS)
    return lambda script, files: sandbox.run(replace(job, files=files, stdin=script.encode()))


@contextmanager
def warm_scripts(sandbox: ForkingSandbox, python: Job) -> Iterator[RunScript]:
    command = [*python.command, "-c", f"{FORKING.read_text()}\nserve()\n{_RUN_INPUT}"]
    with closing(sandbox.keep_warm(replace(python, command=command, limits=LIMITS))) as forks:
        yield lambda script, files: forks.run(files, script.encode())


def _promise(text: str) -> Callable[[Check], Check]:
    return lambda check: CHECKS.setdefault(text, check)


def _run(run: RunScript, script: str) -> Outcome:
    return run(_PRELUDE + script, {})


def _value(run: RunScript, expression: str, after: str = "") -> Any:
    """None if the script failed."""
    return json.loads(_run(run, f"{after}\nprint(json.dumps({expression}))").stdout or "null")


@_promise("passes files, output and the exit code")
def _runs(run: RunScript) -> bool:
    script = "import os, sys; print(open('a/b').read(), os.listdir('c')); sys.exit('no')"
    outcome = run(script, {"a/b": b"text", "c/": b""})
    return (outcome.exit_code, outcome.stdout, outcome.stderr) == (1, b"text []\n", b"no\n")


@_promise("has a loopback of its own")
def _loopback(run: RunScript) -> bool:
    listen = "server = socket.create_server(('localhost', 0))"
    return _value(run, "works(socket.create_connection, server.getsockname())", listen) is True


@_promise("has no network")
def _no_network(run: RunScript) -> bool:
    with socket.create_server(("127.0.0.1", 0)) as server:
        reached = f"works(socket.create_connection, {server.getsockname()})"
        routes = "open('/proc/net/route').readlines()[1:]"
        return _value(run, f"not {reached} and not {routes}") is True


@_promise("sees none of your files")
def _no_files(run: RunScript) -> bool:
    home = Path.home()
    private = [str(path) for path in home.glob("*") if path.is_file()]
    with tempfile.NamedTemporaryFile() as canary:
        return _value(run, f"any(map(os.path.exists, {[canary.name, *private]}))") is False


@_promise("inherits no environment variable")
def _no_variables(run: RunScript) -> bool:
    files = "[path for path in glob.glob('/proc/[0-9]*/environ') if works(open, path)]"
    seen = _value(run, f"'\\0'.join(open(path).read() for path in {files}).split('\\0')")
    ours = {f"{name}={value}" for name, value in os.environ.items() if name not in ENVIRONMENT}
    return seen is not None and ours.isdisjoint(seen)


@_promise("sees no other process")
def _no_neighbours(run: RunScript) -> bool:
    return _value(run, "len(glob.glob('/proc/[0-9]*')) <= 3") is True


@_promise("is not root and has no capabilities")
def _unprivileged(run: RunScript) -> bool:
    status = "status = dict(line.split(':', 1) for line in open('/proc/self/status'))"
    powers = "[os.getuid() == 0, int(status['CapPrm'], 16), not int(status['NoNewPrivs'])]"
    owns_system = "os.stat('/usr').st_uid == os.getuid()"
    return _value(run, f"any({powers}) or {owns_system}", status) is False


@_promise("cannot write to the system")
def _read_only(run: RunScript) -> bool:
    folders = "['/', '/usr', '/etc', os.path.dirname(os.__file__)]"
    return _value(run, f"any(os.access(folder, os.W_OK) for folder in {folders})") is False


@_promise("keeps nothing for the next job")
def _fresh(run: RunScript) -> bool:
    name = f"falsetrust-{secrets.token_hex(8)}"
    paths = [name, f"/tmp/{name}", f"/dev/shm/{name}"]
    written = _value(run, f"all([works(open, path, 'w') for path in {paths}])")
    return written is True and _value(run, f"any([works(os.remove, p) for p in {paths}])") is False


@_promise("caps the scratch folder")
def _scratch(run: RunScript) -> bool:
    script = """
import tempfile
files = [tempfile.TemporaryFile(buffering=0, dir=".") for _ in range(16)]
"""
    filled = "sum(works(file.write, bytes(2**20)) for file in files)"
    return _value(run, filled, script) in range(4, LIMITS.scratch_mb + 2)


@_promise("caps output")
def _output(run: RunScript) -> bool:
    stdout = _run(run, "print('first' + 'x' * 2**20 + 'last')").stdout
    return len(stdout) <= LIMITS.output_kb * 1024 and stdout.replace(b"x", b"") == b"firstlast\n"


@_promise("caps the number of processes")
def _processes(run: RunScript) -> bool:
    script = """
def fork():
    if not os.fork():
        time.sleep(1)
        os._exit(0)
"""
    return _value(run, "sum(works(fork) for _ in range(40))", script) in range(8, LIMITS.processes)


@_promise("caps the memory of the whole process tree")
def _memory(run: RunScript) -> bool:
    # Each child holds on until its parent ends, so they overlap however busy the machine is.
    script = """
child = [sys.executable, "-Suc", "import os; held = b'x' * 45 * 2**20; print(); os.read(0, 1)"]
pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
children = [subprocess.Popen(child, **pipes) for _ in range({})]
for child in children:
    child.stdout.readline()
time.sleep(0.7)
"""
    one, three = (_run(run, script.format(count)) for count in (1, 3))
    return one.exceeded != "memory" and three.exceeded == "memory"


# Each defines `take`, which holds more memory outside its process and says how many bytes.
_OUTSIDE = {
    "memory files": """
def take():
    held.append(os.memfd_create("held"))
    return os.write(held[-1], bytes(2**22))
""",
    "shared mappings": """
import mmap
def take():
    held.append(mmap.mmap(-1, 2**22))
    held[-1].write(bytes(2**22))
    held[-1].madvise(mmap.MADV_DONTNEED)
    return 2**22
""",
    "System V shared memory": """
import ctypes, mmap
libc = ctypes.CDLL(None)
libc.shmat.restype = ctypes.c_void_p
def take():
    if (segment := libc.shmget(0, 2**22, 0o600)) < 0:
        raise OSError
    address = ctypes.c_void_p(libc.shmat(segment, None, 0))
    libc.shmctl(segment, 0, None)  # So that it goes with this process.
    ctypes.memset(address, 1, 2**22)
    libc.madvise(address, 2**22, mmap.MADV_DONTNEED)
    return 2**22
""",
    "socket buffers": """
def take():
    sender, receiver = socket.socketpair()
    held.append(receiver)
    with sender:
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**21)
        return sender.send(bytes(2**22), socket.MSG_DONTWAIT)
""",
}
_HOLD = f"""
held, size = [], 0
try:
    while size < {2 * LIMITS.memory_mb} * 2**20:
        size += take()
except OSError:
    if size < {LIMITS.memory_mb} * 2**20:
        sys.exit("refused")
time.sleep(0.7)
"""


def _held_outside(script: str, run: RunScript) -> bool:
    outcome = _run(run, script + _HOLD)
    return outcome.exceeded == "memory" or outcome.stderr == b"refused\n"


for _kind, _script in _OUTSIDE.items():
    _promise(f"caps the memory in {_kind}")(partial(_held_outside, _script))


@_promise("ends the whole process tree at the time limit")
def _timeout(run: RunScript) -> bool:
    mark = secrets.token_hex(8)
    loop = "import time\nwhile time.process_time() < 5: pass"
    outcome = _run(run, f"start({loop!r}, {mark!r})\nos.write(1, b'started')\n{loop}")
    return not _kill_marked(mark) and (outcome.stdout, outcome.exceeded) == (b"started", "time")


@_promise("leaves no process behind")
def _no_orphans(run: RunScript) -> bool:
    mark = secrets.token_hex(8)
    outcome = _run(run, f"start('import time; time.sleep(60)', {mark!r})\nos._exit(0)")
    return not _kill_marked(mark) and (outcome.exit_code, outcome.exceeded) == (0, None)


def marked_processes(mark: str) -> list[int]:
    """The processes of this machine that have `mark` among their arguments."""
    found = []
    for arguments in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if mark.encode() in arguments.read_bytes().split(b"\0"):
                found.append(int(arguments.parent.name))
    return found


def _kill_marked(mark: str) -> bool:
    """Clear up after a faulty sandbox. Returns whether there was anything to clear."""
    survivors = marked_processes(mark)
    for pid in survivors:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
    return bool(survivors)
