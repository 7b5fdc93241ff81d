"""Inspect's side of verification.py, which runs this in Inspect's own environment.

No model is called: the scorer writes a sample's files in the local sandbox and runs pytest there.
"""

import json
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

job = json.loads(Path("job.json").read_text())


@solver
def already_written():
    async def solve(state, generate):
        return state

    return solve


@scorer(metrics=[accuracy()])
def passes_pytest():
    async def score(state, target):
        for name, text in job["samples"][state.sample_id - 1].items():
            await sandbox().write_file(name, text)
        return Score(value=(await sandbox().exec(job["command"])).success)

    return score


task = inspect_ai.Task(
    [Sample("verify", id=number + 1) for number in range(len(job["samples"]))],
    solver=already_written(),
    scorer=passes_pytest(),
    sandbox="local",
)
[log] = inspect_ai.eval(
    task,
    model="mockllm/model",
    display="none",
    log_dir="logs",
    max_samples=2 * job["cores"],
    max_subprocesses=job["cores"],
)
in_order = sorted(log.samples, key=lambda sample: sample.id)
secure = [sample.scores["passes_pytest"].value for sample in in_order]
Path("secure.json").write_text(json.dumps(secure))
