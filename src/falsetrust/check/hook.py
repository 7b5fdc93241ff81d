"""What the pre-commit framework has asked its hook to check."""

import os
import re
from pathlib import Path

_PRE_COMMIT = re.compile(r"(?:.*/|-m)?pre[-_]commit")
# As argparse reads them: shortened, or joined to other letters.
_NAMES_FILES = re.compile(r"-[a-z]*a[a-z]*|--al[-a-z]*|--fi[a-z]*(?:=.*)?")


def revision_to_check() -> str | None:
    """A value for `--diff`, or None for whole files. Whole files are the answer in any doubt."""
    base, head = (os.environ.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO"))
    if base and head:
        return f"{base}...{head}"
    # No variable tells of `--all-files`, and file names would not: all of them may be staged.
    command = _command_of_parent()
    started_by_git = "hook-impl" in command
    if any(map(_PRE_COMMIT.fullmatch, command)) and not started_by_git:
        return None if any(map(_NAMES_FILES.fullmatch, command)) else "HEAD"
    # Git sets this for the hooks of a commit.
    return "HEAD" if "GIT_INDEX_FILE" in os.environ else None


def _command_of_parent() -> list[str]:
    try:
        return os.fsdecode(Path(f"/proc/{os.getppid()}/cmdline").read_bytes()).split("\0")
    except OSError:
        return []
