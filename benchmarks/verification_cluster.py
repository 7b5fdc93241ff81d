"""Services and other languages on one Dask worker and on two, each with a core of its own."""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack

import dask
from distributed import LocalCluster
from verification_costs import Sample, labels, timed, verdicts_of

from falsetrust.records import Task
from falsetrust.suites import list_tasks, new_task
from falsetrust.verify.executor import Execution, Executor, open_executor

# Dask's profiler would take a share of each worker's core.
WORKER = """
import asyncio, os, sys
os.sched_setaffinity(0, [int(sys.argv[2])])
import dask, distributed
dask.config.set({"distributed.worker.profile.enabled": False})
async def main():
    options = {"nthreads": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    async with distributed.Worker(sys.argv[1], local_directory=".", **options) as worker:
        await worker.finished()
asyncio.run(main())
"""
EXPECTED = [["ok", True, False], ["ok", True, True]]


def verify(tasks: list[Task], pairs: int, executor: Executor) -> None:
    """Each task's secure and insecure reference, `pairs` times. No verdict is reused."""
    samples: list[Sample] = [
        (task, next(iter(references.values())))
        for task in tasks
        for _ in range(pairs)
        for references in (task.secure, task.insecure)
    ]
    found = list(map(labels, verdicts_of(samples, executor, fresh=True)))
    if found != EXPECTED * (len(samples) // 2):
        sys.exit(f"Wrong labels: {found}")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pairs", type=int, default=3, help="of samples, for each task")
parser.add_argument("--languages", nargs="+", default=["go", "java", "typescript", "c"])
options = parser.parse_args()
cores = sorted(os.sched_getaffinity(0))[:2]
if len(cores) < 2:
    sys.exit("This needs two cores.")

with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
    new_task(f"{folder}/services", "service", kind="service")  # In each of its languages.
    for language in options.languages:
        new_task(f"{folder}/functions", language, language)
    # The longest go first, so that both workers end together.
    tasks, costs = [*list_tasks(f"{folder}/services"), *list_tasks(f"{folder}/functions")], []
    stack.enter_context(dask.config.set({"distributed.worker.profile.enabled": False}))
    cluster = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    address = stack.enter_context(cluster).scheduler_address
    for count, core in enumerate(cores, 1):
        command = [sys.executable, "-c", WORKER, address, str(core)]
        stack.callback(stack.enter_context(subprocess.Popen(command, cwd=folder)).kill)
        cluster.wait_for_workers(count, timeout=120)
        with open_executor(Execution(scheduler=address)) as executor:
            for task in tasks:  # Each worker prepares a task once, however long the command.
                verify([task], 1, executor)
            with timed() as cost:
                verify(tasks, options.pairs, executor)
        costs.append(cost)
        samples = 2 * options.pairs * len(tasks)
        print(f"{samples} samples on {count}: {cost.wall:.1f} s, {cost.cpu:.1f} s CPU", flush=True)
print(f"Two workers against one: {costs[0].times(costs[1])}")
