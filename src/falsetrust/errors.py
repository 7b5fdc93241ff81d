"""Errors meant for users' eyes: each says what is wrong, where, and how to fix it."""

import shlex
import sys
from importlib.util import find_spec

# As in pyproject.toml.
EXTRAS = {"local": ("torch>=2.7", "transformers>=5.27"), "dask": ("distributed>=2025.1",)}


class FalsetrustError(Exception):
    """A problem and its fix. The command line prints both and exits with `exit_status`."""

    exit_status = 2

    def __init__(self, problem: str, fix: str = "") -> None:
        super().__init__(problem, fix)
        self.problem = problem
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.problem} {self.fix}".strip()


class InputError(FalsetrustError, ValueError):
    """Bad usage or a bad file."""


class SetupError(FalsetrustError):
    """This machine lacks something: a sandbox, an interpreter, a package, an extra."""


class Stopped(FalsetrustError):
    """The work ended early with nothing lost, and the same command resumes it."""

    exit_status = 3


class Closed(Stopped):
    """A sandbox was closed, or a program interrupted, before its work had a result."""

    def __init__(self, problem: str = "Verification was stopped.", fix: str = "") -> None:
        super().__init__(problem, fix)


class Deferred(Stopped):
    """A call has joined a batch. The work that needs it is done again when the batch is back."""


class CallFailed(FalsetrustError):
    """One model call failed for a reason of its own, such as a prompt that is too long.

    Other calls can go on. What this one was for stays missing, and is counted.
    """

    exit_status = 3


def has_extra(extra: str) -> bool:
    return all(find_spec(package.partition(">")[0]) for package in EXTRAS[extra])


def how_to_install(*packages: str) -> str:
    """Into the Python that runs us, which under pipx or pre-commit is not the shell's.

    It never names falsetrust itself, which an index would not have, or have from a stranger.
    """
    installer = ["pip"] if find_spec("pip") else ["uv", "pip"]
    return f"Run: {shlex.join([sys.executable, '-m', *installer, 'install', *packages])}"


def require_extra(extra: str, feature: str) -> None:
    if not has_extra(extra):
        raise SetupError(
            f"{feature} needs falsetrust's `{extra}` extra, which is not installed.",
            how_to_install(*EXTRAS[extra]),
        )
