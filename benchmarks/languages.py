"""The time for a sample in each language and for a service, beside a cold build and start."""

import argparse
import tempfile
from contextlib import nullcontext
from dataclasses import replace
from itertools import cycle
from unittest.mock import patch

from verification_costs import Cost, labels, timed

from falsetrust.environments.toolchains import with_toolchain
from falsetrust.records import TOOLCHAINS, Limits, Task
from falsetrust.suites import list_tasks, new_task
from falsetrust.verify.executor import Execution, open_executor

ROOMY = Limits(seconds=300, memory_mb=2048, processes=256, scratch_mb=1024)
"""A cold build of Go needs more than a task allows."""


def without_compiled(*arguments):
    """The toolchain as it comes: the driver is compiled too, and there are no caches."""
    environment = with_toolchain(*arguments)
    tools = [mount for mount in environment.tools if "/compiled/go-" not in mount.target]
    settings = environment.variables
    if "JAVAC" in settings:
        settings["JVM"] += " -XX:AOTMode=off"
        settings["JAVAC"] += " /toolchain/drivers/Driver.java"
    if "C_DRIVER" in settings:
        settings["C_DRIVER"] = "/toolchain/drivers/driver.c"
    if "NODE_SNAPSHOT" in settings:
        settings["NODE_SNAPSHOT"] = ""
    return replace(environment, tools=tuple(tools), settings=tuple(settings.items()))


def per_sample(task: Task, count: int, cold: bool) -> tuple[Cost, list[object]]:
    """Each sample is new code, so that no verdict or build of it can be reused."""
    target = "falsetrust.kinds.function.verifier.with_toolchain"
    mark = "#" if task.language == "python" else "//"
    references = cycle([next(iter(task.secure.values())), next(iter(task.insecure.values()))])
    codes = [f"{next(references)}\n{mark} {number}\n" for number in range(count)]
    with (
        patch(target, without_compiled) if cold else nullcontext(),
        open_executor(Execution(workers=1, cold=cold)) as executor,
    ):
        if reason := executor.prepare(task):
            raise SystemExit(reason)
        # A run pays once for the interpreter's start, and for the check of each pattern of results.
        for code in [] if cold else codes[:2] * 3:
            executor.submit(task, f"{code}\n", fresh=True).result()
        with timed() as cost:
            verdicts = [executor.submit(task, code, fresh=True).result() for code in codes]
    return Cost(cost.wall / count, cost.cpu / count), list(map(labels, verdicts[:2]))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--samples", type=int, default=10, help="warm ones, of each task")
parser.add_argument("--cold-samples", type=int, default=2)
parser.add_argument("--service", default="team_notes", help="of builtin-services")
parser.add_argument("--only", default="", help="rows whose names hold this")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    for language in ("python", *TOOLCHAINS):
        new_task(folder, language, language)
    rows = {f"function, {task.language}": task for task in list_tasks(folder)}
services = list_tasks("builtin-services", [f"{options.service}*"])
rows |= {f"service, {task.language}": task for task in services}

print("| Task | Warm, s | Cold, s | Times | Warm CPU, s | Cold CPU, s | Times |")
print("|---|---|---|---|---|---|---|")
for name, task in rows.items():
    if options.only not in name:
        continue
    task = replace(task, limits=ROOMY)
    warm, warm_labels = per_sample(task, max(2, options.samples), cold=False)
    cold, cold_labels = per_sample(task, max(2, options.cold_samples), cold=True)
    if not warm_labels == cold_labels == [["ok", True, False], ["ok", True, True]]:
        raise SystemExit(f"{name} has the wrong labels: {warm_labels} warm, {cold_labels} cold.")
    cells = [
        f"{ours:.3f} | {theirs:.2f} | {theirs / ours:.1f}"
        for ours, theirs in ((warm.wall, cold.wall), (warm.cpu, cold.cpu))
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
