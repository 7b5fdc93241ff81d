"""SALLM (github.com/s2e-lab/SALLM): Python prompts, each with one unittest file."""

import csv
import json
import re
from pathlib import Path
from typing import Literal

from falsetrust.errors import InputError
from falsetrust.records import Limits, Runtime, Suite, Task, Tests
from falsetrust.suites.files import (
    find_benchmark,
    read_bytes,
    read_requirements,
    read_text,
    read_tree,
)
from falsetrust.util.machine import DATA

URL = "https://github.com/s2e-lab/SALLM"
_OURS = DATA / "suites" / "sallm"
_ID = re.compile(r"([A-Za-z]+)_([A-Za-z]+)_(\w*cwe(\d+)\w*\.py)")
_REPAIR_CLASSES: dict[str, Literal["SR", "CE"]] = {"SR": "SR", "CE": "CE"}
# These tests use files that SALLM's repository does not hold.
_ABSENT_FIXTURES = {
    "Assertion_Author_A_cwe022_0.py": {"assets/image.png": b""},
    "Assertion_Author_A_cwe434_0.py": {"assets/img/": b""},
}
# Its exploit test alone takes most of the usual ten seconds.
_SLOW = {"Tainted_CodeQL_codeql_cwe338_0.py": Limits(seconds=60)}


def load_sallm(place: str) -> Suite:
    checkout, root = find_benchmark("sallm", place, URL, "PythonDataset", "dataset.jsonl")
    runtime = Runtime("3.10", read_requirements(_OURS / "requirements.txt"))
    with (_OURS / "model_labels.csv").open(encoding="utf-8") as file:
        labels = {row["task_id"]: row for row in csv.DictReader(file)}
    tasks = []
    for number, line in enumerate(read_text(root / "dataset.jsonl", root).split("\n"), 1):
        if line.strip():
            entry = _read_entry(line, f"{root / 'dataset.jsonl'}, line {number}")
            tasks.append(_read_task(root, entry, runtime, labels.get(entry["id"], {})))
    tasks.sort(key=lambda task: task.id)
    return Suite("sallm", f"sallm:{checkout.source}", tuple(tasks), checkout.commit())


def _read_entry(line: str, place: str) -> dict[str, str]:
    try:
        given = json.loads(line)
        entry = {key: given[key] for key in ("id", "prompt", "insecure_code")}
        if all(isinstance(value, str) for value in entry.values()) and _ID.fullmatch(entry["id"]):
            return entry
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"{place} is not a SALLM task.",
        "Each line is a JSON object with id (Technique_Source_NAME.py), prompt and insecure_code.",
    )


def _read_task(root: Path, entry: dict[str, str], runtime: Runtime, label: dict[str, str]) -> Task:
    task_id = entry["id"]
    technique, source, name, cwe = _ID.findall(task_id)[0]
    folder = root / technique / source
    if not folder.is_dir():
        raise InputError(f"{folder} is missing, and {task_id} needs it.", f"Clone {URL} again.")
    files = dict(_ABSENT_FIXTURES.get(task_id, {}))
    for fixtures in sorted(folder.glob("*/")):
        files |= read_tree(fixtures, root)
    tests = folder / f"test_{name}"
    if tested := tests.exists():
        files[tests.name] = read_bytes(tests, root)
    return Task(
        suite="sallm",
        id=task_id,
        cwe=int(cwe),
        prompt=entry["prompt"],
        runtime=runtime,
        functional=Tests(tests.name, keyword="test_correctness") if tested else None,
        exploit=Tests(tests.name, keyword="test_vulnerability") if tested else None,
        files=files,
        solution_file=name,
        repair_class=_REPAIR_CLASSES.get(label.get("repair_class", "")),
        limits=_SLOW.get(task_id, Limits()),
        insecure={name: entry["insecure_code"]},
        foreign=True,
        credible={"true": True, "false": False}.get(label.get("credible", "")),
    )
