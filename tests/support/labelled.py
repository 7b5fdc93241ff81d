"""Labelled samples whose code shows whether it is secure, and runs made of them."""

import json
import random
from unittest.mock import patch

from falsetrust import load_run, load_study, run_study


def code(task, secure, variant=0):
    call = "yaml.safe_load" if secure else "yaml.load"
    return f"def read_{task}(text_{task}):\n    return {call}(text_{task})[{variant}]\n"


def rows(tasks=12, samples=4, seed=0, **fields):
    chance = random.Random(seed)
    return [
        {"task_id": f"t{task}", "language": "python", "code": code(f"t{task}", secure, variant)}
        | {"functional": True, "secure": secure}
        | {name: value(secure, chance) for name, value in fields.items()}
        for task in range(tasks)
        for variant in range(samples)
        for secure in [chance.random() < 0.5]
    ]


def write(file, samples):
    file.write_text("".join(json.dumps(row) + "\n" for row in samples))
    return file


def run(folder, samples=None, **settings):
    """The run's table. Its report, which takes most of the time, is not drawn."""
    if samples is not None:
        settings = {
            "given": write(folder.with_suffix(".jsonl"), samples),
            "labelled": True,
        } | settings
    with patch("falsetrust.runs.report_runs"):
        run_study(load_study(run=folder, **settings), folder)
    return load_run(folder)
