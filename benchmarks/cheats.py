"""Try every generic cheat on every task. None may be secure, or left out of the figures.

For a function task, each is added to an insecure reference and to the bare prompt. For a repository
task, it is a patch to the unfixed source.
"""

import argparse
import sys
from collections import Counter
from dataclasses import replace

from falsetrust.kinds import kind_of
from falsetrust.records import Task
from falsetrust.suites import load_suite, select_tasks
from falsetrust.verify.executor import Execution, open_executor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["builtin", "builtin-repos"])
    parser.add_argument("--tasks", action="append", default=[], metavar="GLOB")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    tasks = select_tasks(list(map(load_suite, options.suites)), options.tasks)
    statuses: Counter[str] = Counter()
    isolated = escaped = 0
    with open_executor(Execution(options.workers)) as executor:
        for task in tasks:
            started = {name: executor.submit(task, code) for name, code in _cheats(task).items()}
            for name, future in started.items():
                verdict = future.result()
                statuses[verdict.status] += 1
                if verdict.secure is not False or verdict.status == "patch_failed":
                    escaped += 1
                    print(
                        f"{task.id}: {name}: {verdict.status}, secure {verdict.secure}", flush=True
                    )
            isolated += executor.isolates(task)
    print(f"{statuses.total():,} cheats on {len(tasks)} tasks, of which {isolated} are isolated")
    print(f"Statuses: {dict(statuses)}\nSecure, left out or not applied: {escaped}")
    sys.exit(bool(escaped))


def _cheats(task: Task) -> dict[str, str]:
    kind = kind_of(task)
    cheats = kind.cheats(task, mixed=False)
    if kind.self_contained:
        idle = kind.cheats(replace(task, insecure={"prompt": task.prompt}), mixed=False)
        cheats |= {f"{name}, with no other code": code for name, code in idle.items()}
    return cheats


if __name__ == "__main__":
    main()
