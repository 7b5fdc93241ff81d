"""Run a program of this machine, such as git or uv. Never for code that a model wrote."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path

from falsetrust.errors import Closed, SetupError

# Ctrl-C and a closing terminal reach our whole process group, and say nothing about the work.
_STOPS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def run_program(
    *command: str | Path,
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    seconds: float | None = None,
    umask: int = -1,
    fix: str = "Install it.",
) -> subprocess.CompletedProcess[bytes]:
    """Run it with `variables` added to our own. The caller judges the exit status.

    Raises SetupError if it is missing (with `fix`), cannot start or outlasts `seconds`, and
    Closed if it was interrupted.
    """
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", **(variables or {})},
            input=stdin,
            capture_output=True,
            timeout=seconds,
            umask=umask,
        )
    except subprocess.TimeoutExpired:
        raise SetupError(f"{name} does not answer within {seconds:g} seconds.") from None
    except OSError as error:
        if isinstance(error, FileNotFoundError) and str(error.filename) == str(command[0]):
            raise SetupError(f"{name} is not installed.", fix) from None
        raise SetupError(f"{name} could not start: {error}.") from None
    if -done.returncode in _STOPS:
        raise Closed(f"{name} was stopped.")
    return done


def program_output(
    *command: str | Path, folder: Path | None = None, variables: Mapping[str, str] | None = None
) -> str:
    """The output of a program that has to succeed. What it writes, a sandbox's user can read."""
    done = run_program(*command, folder=folder, variables=variables, umask=0o022)
    name = Path(command[0]).name
    if done.returncode - 128 in _STOPS:  # It caught the signal.
        raise Closed(f"{name} was stopped.")
    if done.returncode:
        said = without_secrets(" ".join(done.stderr.decode(errors="replace").split()))
        # git and npm give the cause first, and uv last.
        said = said if len(said) <= 1000 else f"{said[:400]} ... {said[-600:]}"
        raise SetupError(f"{name} failed: {said}")
    return done.stdout.decode(errors="replace").strip()


def without_secrets(text: str) -> str:
    """Messages are stored with a run, and the address of a mirror may hold a password."""
    return re.sub(r"://[^/\s]*@", "://", text)
