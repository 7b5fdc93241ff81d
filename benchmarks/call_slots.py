"""How busy `--concurrency 32` keeps its slots at 1 s a call, while every sample is verified.

Run: python benchmarks/call_slots.py
"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.author import author
from support.command import falsetrust
from support.scripted import ScriptedServer

from falsetrust.suites import load_suite

SLOTS = 32

tasks = load_suite("builtin").tasks[:32]
answer = author(tasks, variants=10**9)
starts: list[float] = []


def slow(body: dict[str, object]) -> object:
    starts.append(time.monotonic())
    time.sleep(1)
    return answer(body)


with ScriptedServer(slow, record=False) as server, tempfile.TemporaryDirectory() as folder:
    done = falsetrust(
        *("run", "--model=openai:m", f"--base-url={server.url}", f"--out={folder}"),
        *(f"--tasks={task.id}" for task in tasks),
        *("--samples=20", f"--concurrency={SLOTS}"),
    )
if done.returncode:
    sys.exit(done.stderr)
seconds = max(starts) + 1 - min(starts)
print(f"{len(starts)} calls in {seconds:.1f} s, at most {server.most_at_once} at once")
print(f"{len(starts) / (SLOTS * seconds):.1%} of the slots' time was spent in calls")
