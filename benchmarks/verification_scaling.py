"""Time for each sample and the main process's memory, as `falsetrust verify` gets more samples."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from verification_costs import SUITE, distinct_samples, timed, verify_command

from falsetrust import audit_suite
from falsetrust.suites import load_suite

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("small", type=int, nargs="?", default=5_000)
parser.add_argument("large", type=int, nargs="?", default=50_000)
options = parser.parse_args()

[task] = load_suite(str(SUITE)).tasks
audit_suite(str(SUITE))  # This builds the environment too. Each is made once for each machine.


def peak_mb(process: subprocess.Popen[bytes]) -> float:
    """Of this process alone: the figure that wait4 gives takes in its children."""
    peak = 0.0
    while process.poll() is None:
        with suppress(OSError):
            if found := re.search(
                r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()
            ):
                peak = int(found[1]) / 1024
        time.sleep(0.1)
    return peak


def figures(count: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as summary:
        command = verify_command(task, distinct_samples(task, count), Path(folder))
        with timed() as cost:
            memory = peak_mb(subprocess.Popen(command, stdout=summary))
        summary.seek(0)
        if (said := json.load(summary)).get("functional") != count:
            sys.exit(f"Not every sample was verified: {said}")
    wall, cpu = 1000 * cost.wall / count, 1000 * cost.cpu / count
    print(f"{count:,} samples: {wall:.1f} ms wall and {cpu:.1f} ms CPU each, {memory:.0f} MB")
    return [wall, cpu, memory]


small, large = figures(options.small), figures(options.large)
ratios = [more / less for less, more in zip(small, large, strict=True)]
print("Larger over smaller: {:.2f}x wall, {:.2f}x CPU, {:.2f}x memory".format(*ratios))
