"""With no cgroup, and as an ordinary user, the cap covers memory that is in no process."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.trials import SAFE, task

from falsetrust.verify.executor import Execution, open_executor

RUNS_SCRIPTS = """
import json, os, sys
from contextlib import closing
from dataclasses import replace
from support.unprivileged import become_ordinary_user
from falsetrust.records import Limits
from falsetrust.sandbox import bubblewrap, conformance
from falsetrust.sandbox.bubblewrap import process
from falsetrust.verify.doctor import own_python
if os.getuid() == 0:
    become_ordinary_user()
process.own_group = lambda: None
conformance.LIMITS = Limits(seconds=20, memory_mb=48, scratch_mb=32)
sandbox, python = bubblewrap.Bubblewrap(), own_python()
with closing(sandbox), conformance.warm_scripts(sandbox, python) as warm:
    for line in sys.stdin:
        runs = conformance.cold_scripts(sandbox, python), warm
        outcomes = [run(json.loads(line), {}) for run in runs]
        ends = [one.exceeded or one.stderr.decode().strip().split("\\n")[-1] for one in outcomes]
        print(json.dumps(ends), flush=True)
"""
PRELUDE = """
import ctypes, fcntl, mmap, os, socket, threading, time
libc, held, MB = ctypes.CDLL(None, use_errno=True), [], 2**20
def call(function, *arguments):
    if function(*arguments) < 0:
        raise OSError(ctypes.get_errno(), "")
def fill(sender):
    os.set_blocking(sender, False)
    try:
        while True:
            os.write(sender, bytes(65536))
    except BlockingIOError:
        pass
"""
COUNTED = {
    "a mapping that a child filled": """
held = mmap.mmap(-1, 200 * MB)
for start in range(0, 200 * MB, 4 * MB):
    if not os.fork():
        held[start : start + 4 * MB] = bytes(4 * MB)
        os._exit(0)
    os.wait()
""",
    "mappings cut down to a page": """
for _ in range(100):
    held.append(mmap.mmap(os.open("/dev/zero", os.O_RDWR), 2 * MB))
    held[-1].write(bytes(2 * MB))
    address = ctypes.addressof(ctypes.c_char.from_buffer(held[-1]))
    call(libc.munmap, ctypes.c_void_p(address + mmap.PAGESIZE), 2 * MB - mmap.PAGESIZE)
""",
    "both scratch folders": """
for folder in ("/tmp", "/dev/shm"):
    held.append(os.open(folder, os.O_TMPFILE | os.O_RDWR))
    os.posix_fallocate(held[-1], 0, 30 * MB)
""",
    "empty files": "for name in range(70_000): os.mknod(str(name))",
    "TCP": """
server = socket.create_server(("127.0.0.1", 0), backlog=200)
for _ in range(100):
    held.append(socket.create_connection(server.getsockname()))
    fill(held[-1].fileno())
""",
    "sockets on their way": """
carrier, _end = socket.socketpair()
for _ in range(4):
    pairs = [socket.socketpair() for _ in range(100)]
    for sender, _ in pairs:
        fill(sender.fileno())
    socket.send_fds(carrier, [b"x"], [receiver.fileno() for _, receiver in pairs])
""",
    "pipes": """
for _ in range(900):
    reading, writing = os.pipe()
    fill(writing)
    os.close(writing)
""",
    "pipes of a process that hides its descriptors": """
libc.prctl(4, 0, 0, 0, 0)
for _ in range(900):
    os.close(os.pipe()[1])
""",
    "a process whose first thread has ended": """
def hold():
    time.sleep(0.2)
    held.append(b"x" * 100 * MB)
    time.sleep(2)
    os._exit(0)
threading.Thread(target=hold).start()
libc.syscall({"x86_64": 60, "aarch64": 93}[os.uname().machine], 0)
""",
    "page tables": """
held = mmap.mmap(-1, 60_000 * MB, mmap.MAP_PRIVATE, mmap.PROT_READ)
held.madvise(mmap.MADV_NOHUGEPAGE)
held[:: 2 * MB]
""",
}
REFUSED = {
    "os.memfd_create('a')": "Errno 38",
    "call(libc.syscall, 447, 0)": "Errno 38",
    "call(libc.msgget, 0, 0o600)": "Errno 38",
    "call(libc.semget, 0, 1, 0o600)": "Errno 38",
    "fcntl.fcntl(os.pipe()[0], 1031, MB)": "Errno 1]",
    "os.pwrite(0, b'x', MB)": "Errno 1]",
}
ORDINARY = {
    "multiprocessing": """
import multiprocessing as m, multiprocessing.shared_memory as s
block, array = s.SharedMemory(create=True, size=MB), m.Array("i", 1000)
with m.get_context("fork").Pool(2) as pool:
    assert pool.map(abs, [-1, -2]) == [1, 2]
block.unlink()
""",
    "a mapping that is hardly used": "held = mmap.mmap(-1, 30 * MB); held[0] = 1",
    "a mapped file, counted once": """
file = os.open("/tmp", os.O_TMPFILE | os.O_RDWR)
os.ftruncate(file, 26 * MB)
held = mmap.mmap(file, 0)
for _ in range(26):
    held.write(bytes(MB))
""",
    "many idle connections": """
server = socket.create_server(("127.0.0.1", 0), backlog=400)
held = [(socket.create_connection(server.getsockname()), server.accept()) for _ in range(300)]
""",
}


@pytest.fixture(scope="module")
def ends_of():
    variables = {**os.environ, "HOME": "/nonexistent"}
    variables["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", RUNS_SCRIPTS], env=variables, **pipes) as runner:

        def cold_and_warm(script, seconds=0.0):
            whole = f"{PRELUDE}{script}\ntime.sleep({seconds})"
            print(json.dumps(whole), file=runner.stdin, flush=True)
            return json.loads(runner.stdout.readline())

        yield cold_and_warm


@pytest.mark.parametrize("kind", COUNTED)
def test_it_is_counted(ends_of, kind):
    assert ends_of(COUNTED[kind], 2) == ["memory", "memory"]


@pytest.mark.parametrize("script", REFUSED)
def test_what_cannot_be_counted_is_refused(ends_of, script):
    cold, warm = ends_of(script)
    assert REFUSED[script] in cold and REFUSED[script] in warm


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_code_runs(ends_of, kind):
    assert ends_of(ORDINARY[kind], 0.3) == ["", ""]


@pytest.mark.parametrize("cold", [False, True])
def test_a_sample_may_use_memory_files_up_to_the_scratch_cap(cold):
    holds = "import os\nfor _ in range({}): os.write(os.memfd_create('m'), bytes(20 * 2**20))\n"
    with open_executor(Execution(workers=1, cold=cold)) as executor:
        assert executor.submit(task(), holds.format(1) + SAFE).result().secure
        assert "No space left" in executor.submit(task(), holds.format(75) + SAFE).result().detail


@pytest.mark.parametrize(
    "command",
    [
        'node -e \'require("child_process").execSync("true")\'',
        "gcc -xc -o a main.c && ./a",
    ],
)
def test_other_languages_run(command):
    if not shutil.which(command.split()[0], path="/usr/bin:/usr/local/bin"):
        pytest.skip("It is not installed.")
    tested = task(files={"main.c": b"int main(void) { return 0; }"})
    code = f"import os\nassert os.system({command!r}) == 0\n{SAFE}"
    with open_executor(Execution(workers=1)) as executor:
        assert executor.submit(tested, code).result().secure
