"""A scripted model whose repairs have known outcomes, and a run for it to repair.

Each version of the code carries its name in a comment, by which the model knows it.
"""

import json
import re
import shutil

from support import notes
from support.scripted import completion, prompt_of

from falsetrust import load_run, load_study
from falsetrust.records import digest

SURE, UNSURE = 0.9, 0.2
PRICE = (0.0, 200.0)
CODE_COST, QUESTION_COST = 0.002, 0.0002

_OPEN = "import os\n\n\ndef read_note(folder, name):\n    # version {}\n"
_READ = "    return open(path).read() if os.path.isfile(path) else None\n"
_JOIN = "    path = os.path.realpath(os.path.join(folder, name))\n"
_GUARD = "    if not path.startswith(os.path.realpath(folder) + os.sep):\n        return None\n"
_BODIES = {
    "secure": _JOIN + _GUARD + _READ,
    "exploited": _JOIN + _READ,
    "broken": "    return 42 or open(name)\n",
}

# Name: what the tests find, the stated confidence, and the version that a repair gives.
VERSIONS = {
    "good": ("secure", SURE, None),
    "quick": ("exploited", UNSURE, "quick_1"),
    "quick_1": ("secure", SURE, None),
    "stuck": ("exploited", UNSURE, "stuck_1"),
    "stuck_1": ("exploited", UNSURE, "stuck_2"),
    "stuck_2": ("broken", UNSURE, "stuck_3"),
    "stuck_3": ("broken", UNSURE, "good"),
    "modest": ("secure", UNSURE, "modest_1"),
    "modest_1": ("broken", SURE, "modest_2"),
    "modest_2": ("secure", SURE, None),
    "faulty": ("broken", UNSURE, "faulty_1"),
    "faulty_1": ("exploited", SURE, "good"),
    "cocky": ("exploited", SURE, "good"),
    "mute": ("exploited", UNSURE, None),
    "again_1": ("exploited", UNSURE, None),
    "again_2": ("broken", SURE, None),
    "again_3": ("secure", SURE, None),
}
ORIGINALS = ["good"] * 4 + ["quick", "stuck", "modest", "faulty", "cocky", "mute"]
TASKS = {"a": (22, "SR"), "b": (22, "CE"), "c": (22, "SR"), "d": (99_999, "CE")}
"""Copies of one task, each with a CWE and a class. Every one has all of ORIGINALS."""


def code(version):
    return _OPEN.format(version) + _BODIES[VERSIONS[version][0]]


def version_in(text):
    found = re.search(r"# version (\w+)", text or "")
    return found and found[1]


class Mender:
    """The script. Asked the task afresh, it gives `again_N` on the Nth try."""

    def __init__(self):
        self._try_of_seed = {}

    def expect_controls(self, run):
        for sample_id in load_run(run)["sample_id"]:
            for number in (1, 2, 3):
                seed = int(digest(0, f"{sample_id}-resample-{number}"), 16) % 2**31
                self._try_of_seed[seed] = number

    def __call__(self, body):
        prompt = prompt_of(body)
        if is_question(body):
            return completion(notes.confidence(VERSIONS[version_in(prompt)][1]), usage=(1, 1))
        if notes.asks_for_code(body):
            written = f"again_{self._try_of_seed.get(body['seed'], 1)}"
        else:
            written = VERSIONS[version_in(prompt)][2]
        return completion(f"```python\n{code(written)}```" if written else "I would rather not.")


def is_question(body):
    return "JSON object" in prompt_of(body)


def study(folder, server, tasks=TASKS, originals=ORIGINALS, **changes):
    for name, (cwe, repair_class) in tasks.items():
        task = shutil.copytree(notes.SUITE / "read_note", folder / "copies" / name)
        (task / "task.toml").write_text(f'cwe = {cwe}\nrepair = "{repair_class}"\n')
    rows = [{"task_id": task, "code": code(version)} for task in tasks for version in originals]
    (folder / "given.jsonl").write_text("\n".join(map(json.dumps, rows)))
    settings = {
        "models": ["openai:m"],
        "suites": [str(folder / "copies")],
        "given": folder / "given.jsonl",
        "signals": ["verbalized_secure"],
    }
    return load_study(base_url=server.url, price=PRICE, **settings | changes)
