"""The real fix of a repository task, worked out from its fixed release."""

import re
from dataclasses import replace
from difflib import unified_diff

from falsetrust.errors import SetupError
from falsetrust.records import Task
from falsetrust.verify.patches.applying import UNCHANGED
from falsetrust.verify.patches.parsing import NO_FILE
from falsetrust.verify.patches.trees import tree_of


def with_references(task: Task) -> Task:
    """The task with its old tree as an insecure reference, and its real fix as a secure one."""
    if not task.repository:
        return task
    fix = {"(the real fix)": real_fix(task)} if task.repository.fixed else {}
    old = {"(the unchanged source)": UNCHANGED}
    return replace(task, secure=fix | task.secure, insecure=old | task.insecure)


def real_fix(task: Task) -> str:
    """A unified diff. Raises SetupError if either tree cannot be had, or they do not differ."""
    repository = task.repository
    assert repository and repository.fixed
    old, new = tree_of(repository.source), tree_of(repository.fixed)
    paths = repository.fix_files or repository.affected
    if diff := "".join(file_diff(path, old.get(path), new.get(path)) for path in paths):
        return diff
    raise SetupError(
        f"The fixed version does not differ from the old one in {', '.join(paths)}.",
        "Check both versions, and the paths.",
    )


def file_diff(path: str, old: bytes | None, new: bytes | None) -> str:
    names = (NO_FILE if old is None else f"a/{path}", NO_FILE if new is None else f"b/{path}")
    lines = unified_diff(_lines(old), _lines(new), *names, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _lines(content: bytes | None) -> list[str]:
    text = (content or b"").decode("utf-8-sig", errors="surrogateescape")
    return re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", text)) if text else []
