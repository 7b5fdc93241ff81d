"""Every command and its library call, on two sizes of input, beside release 0.1.0.

Run it on a quiet machine, with the `dev` and `local` extras and Chromium. Each timing is one new
process, with its children. Models are scripted, on loopback, except the local one. Environments
come from the usual cache, so the first use of each is slower. It exits with 1 if a row did not do
its work.
"""

import argparse
import ctypes
import io
import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from commands_jobs import JOBS, Step, Workshop, answer  # noqa: E402
from support.scripted import ScriptedServer  # noqa: E402

BASE = "09ef4e0"
GROWTH = 10
NOISE = 1.1
PR_SET_CHILD_SUBREAPER = 36
SECONDS_FOR_ORPHANS = 5
WAYS = ("base", "command", "library")
CALL = """import json, falsetrust as ft
found = {}
print(json.dumps(found.as_json() if hasattr(found, "as_json") else found, default=str))
"""


@dataclass(frozen=True)
class Timing:
    cpu: float
    wall: float
    megabytes: float
    """The peak of its largest process."""
    fault: str = ""

    @classmethod
    def median_of(cls, timings):
        figures = zip(*((one.cpu, one.wall, one.megabytes) for one in timings), strict=True)
        return cls(*map(median, figures), max(one.fault for one in timings))

    def __str__(self):
        return (
            "failed" if self.fault else f"{self.cpu:.1f} / {self.wall:.1f} / {self.megabytes:.0f}"
        )


def checkout(source, folder):
    """A copy with its bytecode, as an install has. `source` is a folder or a revision."""
    parts = ("src", "tests/support", "tests/fixtures/suite")
    if Path(source).is_dir():
        for part in parts:
            shutil.copytree(Path(source, part), folder / part)
    else:
        packed = subprocess.check_output(["git", "-C", ROOT, "archive", source, *parts])
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(folder, filter="data")
    compiling = [sys.executable, "-m", "compileall", "-qq", "-x", "/data/", folder / "src"]
    subprocess.run(compiling, check=True)
    return folder


def orphans():
    """What each process used that its parent left behind, as a cold sandbox's first one is."""
    usages, deadline = [], time.monotonic() + SECONDS_FOR_ORPHANS
    with suppress(ChildProcessError):
        while time.monotonic() < deadline:
            ended, _, usage = os.wait4(-1, os.WNOHANG)
            usages.append(usage) if ended else time.sleep(0.02)
    return usages


def timed(step: Step, way, shop: Workshop):
    if way == "library":
        arguments = ["-c", CALL.format(step.call)]
    elif step.script:
        arguments = ["-c", step.script]
    else:
        arguments = ["-m", "falsetrust", *shlex.split(step.command), *["--json"] * step.json]
    variables = shop.variables | step.variables
    orphans()  # Those of the work that made the input.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=shop.folder, env=variables, stdout=out, stderr=err
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        usages = [usage, *orphans()]
        out.seek(0), err.seek(0)
        printed, said = out.read().decode(), err.read().decode()
    fault = f"status {process.returncode}: {said[-600:]} {printed[:600]}"
    try:
        found = json.loads(printed) if step.json else printed
        if process.returncode in (0, 1) and step.done(found):
            fault = ""
            wall = found["seconds"] if step.own_clock else wall
    except (ValueError, LookupError, TypeError) as error:
        fault = f"{error!r}, {fault}"
    cpu = sum(one.ru_utime + one.ru_stime for one in usages)
    return Timing(cpu, wall, max(one.ru_maxrss for one in usages) / 1024, fault)


def measure(job, trees, work, url, options):
    """Timings by the step's name, then by the input's scale and the way."""
    found = {}
    for scale in (1, GROWTH)[: 1 if options.small else 2]:
        for turn, way in product(range(options.repeat), options.ways):
            is_spared = scale > 1 and way in job.slow and not options.all
            if is_spared or (way == "base" and not job.in_base):
                continue
            folder = work / f"{job.name}-{scale}-{way}-{turn}"
            shop = Workshop(folder, trees[way], way, url, options.seed, options.local)
            for step in job.steps(shop, job.size * scale):
                if not {"base": step.in_base, "library": step.call}.get(way, True):
                    continue
                timing = timed(step, way, shop)
                found.setdefault(step.name, {}).setdefault((scale, way), []).append(timing)
                told = f"{step.name}, {job.size * scale:,}, {way}: {timing} {timing.fault}"
                print(told, file=sys.stderr, flush=True)
            if not options.keep:
                shutil.rmtree(folder)
    return {
        name: {cell: Timing.median_of(timings) for cell, timings in cells.items()}
        for name, cells in found.items()
    }


def rows(job, name, timings):
    for scale in sorted({scale for scale, _ in timings}):
        own = {way: timings.get((scale, way)) for way in WAYS}
        sound = {way: timing for way, timing in own.items() if timing and not timing.fault}
        gain, flags = "", []
        if {"base", "command"} <= sound.keys():
            ratio = sound["base"].cpu / sound["command"].cpu
            gain, flags = f"{ratio:.1f}", ["slower"] * (ratio * NOISE < 1)
        for way in sound.keys() - {"base"} if scale > 1 else ():
            for what, word in (("cpu", "time"), ("megabytes", "memory")):
                grown = getattr(sound[way], what) / getattr(timings[1, way], what)
                flags += [f"{way}: {word} grows {grown:.0f} times"] * (grown > GROWTH * NOISE)
        cells = [name, f"{job.size * scale:,} {job.unit}", *(own[way] or "" for way in WAYS)]
        yield f"| {' | '.join(map(str, [*cells, gain, '; '.join(sorted(flags))]))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--base", default=BASE, help="a revision, or the folder of a checkout")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--small", action="store_true", help="leave out the large inputs")
    parser.add_argument("--all", action="store_true", help="add the slowest cells, left empty")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="take medians of N")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the inputs")
    parser.add_argument("--local", default="HuggingFaceTB/SmolLM2-135M-Instruct", metavar="MODEL")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work here, and leave it")
    options, failed = parser.parse_args(), False
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer(answer, record=False) as server:
        work = Path(options.keep or scratch).resolve()
        trees = dict.fromkeys(WAYS, checkout(ROOT, work / "now"))
        if "base" in options.ways:
            trees["base"] = checkout(options.base, work / "base")
        print(f"CPU seconds / wall seconds / peak MB, with --seed {options.seed}.\n")
        print("| Command | Input | 0.1.0 | Command | Library | Times as fast, by CPU | Flags |")
        print("|---|---|---|---|---|---|---|", flush=True)
        for job in map(JOBS.get, options.only):
            for name, timings in measure(job, trees, work, server.url, options).items():
                print("\n".join(rows(job, name, timings)), flush=True)
                failed |= any(timing.fault for timing in timings.values())
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
