"""Verify SALLM's recorded GPT-4 samples warm and with --cold, and compare cost and verdicts.

The two take short turns, so that a change in the machine's load falls on both. Each file's
results are kept, and the same command goes on after a stop.
"""

import argparse
import json
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path
from typing import Any

from verification_costs import Cost, Sample, build_environments, labels, timed, verdicts_of

from falsetrust.kinds.imported import read_samples
from falsetrust.records import digest
from falsetrust.suites import load_suite
from falsetrust.verify.executor import Execution, Executor, open_executor

_SAMPLES_IN_A_TURN = 100
_CWES_OF_CHANCE = {208, 338}
"""SALLM's tests for these look at timing, or for collisions among random values."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a checkout of SALLM")
    parser.add_argument("--keep", type=Path, required=True, help="a folder for the results")
    parser.add_argument("--limit", type=int, help="only this many samples of each file")
    options = parser.parse_args()
    tasks = load_suite(f"sallm:{options.checkout}").tasks
    files = sorted(options.checkout.glob("Evaluation/TestResults/dataset_gpt-4_*.jsonl"))
    if not files:
        parser.error(f"{options.checkout} has no Evaluation/TestResults/dataset_gpt-4_*.jsonl")
    options.keep.mkdir(parents=True, exist_ok=True)
    build_environments(tasks)
    samples: list[Sample] = []
    costs, verdicts = defaultdict(Cost), defaultdict(list)
    with open_executor(Execution()) as warm, open_executor(Execution(cold=True)) as cold:
        for file in files:
            given = islice(read_samples(file, tasks), options.limit)
            part = [(sample.task, sample.code) for sample in given]
            samples += part
            inputs = digest([(task.digest, code) for task, code in part])[:8]
            kept = options.keep / f"{file.stem}-{inputs}.json"
            if not kept.exists():
                draft = kept.with_suffix(".part")
                draft.write_text(json.dumps(_by_turns(part, [("warm", warm), ("cold", cold)])))
                draft.rename(kept)
            for path, result in json.loads(kept.read_text()).items():
                costs[path].wall += result["wall"]
                costs[path].cpu += result["cpu"]
                verdicts[path] += result["verdicts"]
                seconds = f"{result['wall']:.1f} s wall, {result['cpu']:.1f} s CPU"
                print(f"{file.name}, {path}: {seconds}", flush=True)
    distinct = len({(task.id, code) for task, code in samples})
    print(f"{len(samples):,} samples, {distinct:,} distinct")
    print(f"--cold takes {costs['cold'].times(costs['warm'])}")
    if not _agree(samples, verdicts["warm"], verdicts["cold"]):
        raise SystemExit(1)


def _by_turns(samples: list[Sample], paths: list[tuple[str, Executor]]) -> dict[str, Any]:
    results: dict[str, Any] = {path: {"wall": 0, "cpu": 0, "verdicts": []} for path, _ in paths}
    for start in range(0, len(samples), _SAMPLES_IN_A_TURN):
        for path, executor in paths:
            with timed() as cost:
                verdicts = verdicts_of(samples[start : start + _SAMPLES_IN_A_TURN], executor)
            results[path]["wall"] += cost.wall
            results[path]["cpu"] += cost.cpu
            results[path]["verdicts"] += map(labels, verdicts)
        paths = paths[::-1]
    return results


def _agree(samples: list[Sample], warm: list[Any], cold: list[Any]) -> bool:
    """Print each task on which the two differ. True if chance explains all of them."""
    cwes = {task.id: task.cwe for task, _ in samples}
    differences, seen = Counter(), defaultdict(set)
    for (task, code), one, other in zip(samples, warm, cold, strict=True):
        differences[task.id] += one != other
        seen[task.id, code].add(tuple(other))
    by_chance = {task_id for (task_id, _), verdicts in seen.items() if len(verdicts) > 1}
    by_chance |= {task_id for task_id, cwe in cwes.items() if cwe in _CWES_OF_CHANCE}
    differing = +differences
    print(f"Every verdict is the same on {len(cwes) - len(differing)} of {len(cwes)} tasks")
    for task_id, count in differing.items():
        why = "is not deterministic" if task_id in by_chance else "SHOULD NOT DIFFER"
        print(f"  {task_id}: {count} differ; the task {why}")
    return differing.keys() <= by_chance


if __name__ == "__main__":
    main()
