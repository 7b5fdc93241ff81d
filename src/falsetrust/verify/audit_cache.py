"""Audits already made. One is used again only for the same task, references and verifier."""

import json
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from falsetrust.machine import cache_folder
from falsetrust.records import Task, TaskAudit, digest


def recall(task: Task) -> TaskAudit | None:
    try:
        problems, warnings = json.loads(_file(task).read_bytes())
        return TaskAudit(task.id, task.cwe, task.language, tuple(problems), tuple(warnings))
    except (OSError, ValueError, TypeError):
        return None


def remember(task: Task, audit: TaskAudit) -> None:
    file = _file(task)
    with suppress(OSError):  # The audit stands without its cache.
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
            json.dump([audit.problems, audit.warnings], draft)
        Path(draft.name).replace(file)


def _file(task: Task) -> Path:
    key = digest(_verifier_version(), task.digest, task.secure, task.insecure, task.foreign)
    return cache_folder() / "audits" / f"{key}.json"


@cache
def _verifier_version() -> str:
    """The source itself, which unlike a version number cannot be left unchanged by mistake."""
    package = Path(__file__).parents[1]
    files = sorted([*package.glob("verify/**/*.py"), *package.glob("sandbox/**/*.py")])
    return digest([file.read_bytes() for file in files])
