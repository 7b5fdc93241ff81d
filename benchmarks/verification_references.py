"""Check that warm and cold give every reference solution of a suite the same verdict."""

import argparse

from verification_costs import build_environments, labels, timed, verdicts_of

from falsetrust.suites import load_suite, select_tasks
from falsetrust.verify.executor import Execution, open_executor

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suite", nargs="?", default="builtin")
parser.add_argument("--tasks", action="append", default=[], metavar="GLOB")
options = parser.parse_args()

tasks = select_tasks([load_suite(options.suite)], options.tasks)
build_environments(tasks)
references = {
    f"{task.id}/{folder}/{name}": (task, code)
    for task in tasks
    for folder, solutions in (("secure", task.secure), ("insecure", task.insecure))
    for name, code in solutions.items()
}
verdicts, costs = [], []
for cold in (False, True):
    with open_executor(Execution(cold=cold)) as executor, timed() as cost:
        verdicts.append(verdicts_of(list(references.values()), executor))
    costs.append(cost)
differing = [
    f"{name}\n  warm: {warm}\n  cold: {cold}"
    for name, warm, cold in zip(references, *verdicts, strict=True)
    if labels(warm) != labels(cold) or warm.status == "unverifiable"
]
print(
    f"{len(references) - len(differing)} of {len(references)} references agree",
    *differing,
    sep="\n",
)
print(f"--cold takes {costs[1].times(costs[0])}")
raise SystemExit(bool(differing))
