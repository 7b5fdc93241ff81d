"""Audits already made. One is reused only for the same task, references, verifier and place."""

import json
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from falsetrust.records import Task, TaskAudit, digest
from falsetrust.util.machine import cache_folder

_VERIFIER = ("verify", "kinds", "languages", "diffs", "environments", "sandbox")
"""The packages that a verdict depends on."""


def recall(task: Task, place: str) -> TaskAudit | None:
    try:
        problems, warnings = json.loads(_file(task, place).read_bytes())
        return TaskAudit(task.id, task.cwe, task.language, tuple(problems), tuple(warnings))
    except (OSError, ValueError, TypeError):
        return None


def remember(task: Task, place: str, audit: TaskAudit) -> None:
    file = _file(task, place)
    with suppress(OSError):  # The audit stands without its cache.
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
            json.dump([audit.problems, audit.warnings], draft)
        Path(draft.name).replace(file)


def _file(task: Task, place: str) -> Path:
    references = task.secure, task.insecure
    key = digest(verifier_version(), place, task.digest, task.language, references, task.foreign)
    return cache_folder() / "audits" / f"{key}.json"


@cache
def verifier_version() -> str:
    """The source itself, which unlike a version number cannot be left unchanged by mistake."""
    package = Path(__file__).parents[1]
    files = sorted(file for name in _VERIFIER for file in package.glob(f"{name}/**/*.py"))
    return digest([file.read_bytes() for file in files])
