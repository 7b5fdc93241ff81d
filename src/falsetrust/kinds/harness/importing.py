"""Imports made apart from a solution: ahead of it, or to learn whether they can work at all."""

from __future__ import annotations

from importlib import import_module
from time import process_time

from .channel import describe

_SLOW_SECONDS = 0.004


def import_ahead(names: list[str]) -> dict[str, float]:
    """The seconds taken by each slow one. A failure is left for the solution to meet again."""
    slow = {}
    for name in names:
        package, _, member = name.rpartition(".")
        started = process_time()
        try:
            # As in `from package import member`, where an attribute hides a module of its name.
            if not (package and hasattr(import_module(package), member)):
                import_module(name)
        except BaseException:
            break
        if (seconds := process_time() - started) > _SLOW_SECONDS:
            slow[name] = seconds
    return slow


def failures_of(statements: list[str]) -> list[str]:
    failures = []
    for statement in statements:
        try:
            exec(statement, {})
        except ImportError as error:
            failures.append(describe(error))
        except Exception:  # Prose that looks like an import, or one that needs its context.
            continue
    return failures
