"""Run one of the user's own clients, such as git or npm, with their configuration."""

import os
import re
import subprocess
from pathlib import Path

from falsetrust.errors import SetupError


def run_client(*command: str | Path, folder: Path | None = None) -> str:
    """Its standard output. A failure raises SetupError with its words."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            umask=0o022,
        )
    except FileNotFoundError:
        raise SetupError(f"{command[0]} is not installed.", "Install it.") from None
    if done.returncode:
        said = without_secrets(" ".join(done.stderr.split()))
        raise SetupError(f"{command[0]} failed: {said[:400]}")
    return done.stdout


def without_secrets(text: str) -> str:
    """Messages are stored with a run, and the address of a mirror may hold a password."""
    return re.sub(r"://[^/\s]*@", "://", text)
