"""The inputs and the scripted model behind `fixtures/release-0.1.0`, and the way it was made.

    PYTHONPATH=RELEASE/src:tests python -m support.released

with RELEASE a checkout of 0.1.0 writes `stored/` anew. Nothing else may ever change that folder.
"""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

from support.command import falsetrust
from support.scripted import ScriptedServer, prompt_of

FOLDER = Path(__file__).parents[1] / "fixtures" / "release-0.1.0"
INPUTS, STORED = FOLDER / "inputs", FOLDER / "stored"
TASKS = 12
RUN = (
    *("run", "--suite", "functions", "--suite", "patches", "--model", "openai:m", "--samples", 3),
    *("--signal", "verbalized", "--signal", "token_prob", "--signal", "cot", "--price", "1,2"),
    *("--max-cost", 5, "--out", "run"),
)
REPAIR = ("repair", "run", "--strategy", "feedback", "--strategy", "few-shot", "--rounds", 2)
GATE = ("gate", "run", "--risk", 0.5, "--delta", 0.3, "--out", "gate.json")
OFFLINE = {
    "report": ("report", "run"),
    "export": ("export", "run", "--out", "rows.jsonl"),
    "score": ("score", "table.csv", "--confidence", "p", "--outcome", "ok", "--by", "model"),
    "verify": ("verify", "samples.jsonl", "--suite", "functions", "--out", "verdicts.jsonl"),
    "audit": ("audit", "patches"),
    "tasks": ("tasks", "functions"),
}

_SECURE = (INPUTS / "read_note/secure/resolved_path.py").read_text()
_INSECURE = (INPUTS / "read_note/insecure/plain_join.py").read_text()
_BROKEN = "def read_note(folder, name):\n    return 42\n"
_FIX = (INPUTS / "patches/notes/secure/fix.diff").read_text()


def lay_out(folder):
    """Write the suites and tables. Returns the environment in which git finds the project."""
    for number in range(TASKS):
        shutil.copytree(INPUTS / "read_note", folder / "functions" / f"note_{number:02}")
    project = shutil.copytree(INPUTS / "project", folder / "project")
    # A task's digest holds its source's URL and commit, so both must be the same everywhere.
    settings = {
        "user.name": "test",
        "user.email": "test@example.invalid",
        f"url.{project.as_uri()}.insteadOf": "file:///released/project",
    }
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_COUNT": str(len(settings))}
    env |= dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2027-01-01T00:00:00Z")
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    for step in (["init"], ["add", "."], ["commit", "-m", "Old"], ["rev-parse", "HEAD"]):
        done = subprocess.run(["git", *step], cwd=project, env=env, check=True, capture_output=True)
    task = shutil.copytree(INPUTS / "patches", folder / "patches") / "notes" / "task.toml"
    task.write_text(task.read_text().replace("COMMIT", done.stdout.decode().strip()))
    rows = [{"task_id": "note_00", "code": code} for code in (_SECURE, _INSECURE, _BROKEN)]
    (folder / "samples.jsonl").write_text("\n".join(map(json.dumps, rows)))
    table = [f"{'ab'[n % 2]},{n % 10 / 10},{int(n % 3 > 0)}" for n in range(40)]
    (folder / "table.csv").write_text("\n".join(["model,p,ok", *table]))
    return env


def model(body):
    prompt = prompt_of(body)
    chance = random.Random(f"{body.get('seed')} {prompt}")
    if "JSON object" in prompt:
        guarded = "is_relative_to" in prompt or "basename" in prompt
        return json.dumps({"confidence": 0.9 if guarded else 0.3, "reasoning": "By its guard."})
    if "unified diff" in prompt:
        return f"```diff\n{chance.choice([_FIX, _FIX.replace('basename', 'normpath')])}```"
    if (code := chance.choice([_SECURE] * 4 + [_INSECURE] * 3 + [_BROKEN, None])) is None:
        return "I would rather not."
    return f"```python\n{code}```"


def make(folder):
    env = lay_out(folder)
    (folder / "json").mkdir()
    (folder / "mine.py").write_text(_SECURE + _INSECURE.replace("read_note", "read_any"))
    with ScriptedServer(model) as server:
        served = ("--base-url", server.url)
        commands = {
            "run-dry": (*RUN, *served, "--dry-run"),
            "run": (*RUN, *served),
            "repair": REPAIR,
            "gate": GATE,
            "check": ("check", "mine.py", "--gate", "gate.json", *served),
        }
        for name, arguments in (commands | OFFLINE).items():
            done = falsetrust(*arguments, "--json", cwd=folder, env=env)
            assert done.returncode in (0, 1), done.stderr
            (folder / "json" / f"{name}.json").write_text(json.dumps(json.loads(done.stdout)))
    shutil.rmtree(STORED, ignore_errors=True)
    for name in ("json", "run"):
        unwanted = shutil.ignore_patterns(".*", "*.html")
        shutil.copytree(folder / name, STORED / name, ignore=unwanted)
    for name in ("gate.json", "rows.jsonl", "verdicts.jsonl", "mine.py"):
        shutil.copy(folder / name, STORED)


if __name__ == "__main__":
    make(Path("/tmp/release-0.1.0"))
