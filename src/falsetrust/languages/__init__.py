"""All that differs between programming languages. Code is read here, and never run."""

from functools import lru_cache

from falsetrust.languages.language import (
    MAX_BYTES,
    TOO_LARGE,
    Function,
    Language,
    Mutant,
    Outline,
    Prepared,
    Units,
    Unreadable,
)
from falsetrust.languages.replies import MAX_REPLY_CHARACTERS, final_answer
from falsetrust.languages.risky import RISKY_CALLS
from falsetrust.util.registry import Registry

__all__ = [
    "LANGUAGES",
    "MAX_BYTES",
    "MAX_REPLY_CHARACTERS",
    "RISKY_CALLS",
    "TOO_LARGE",
    "Function",
    "Language",
    "Mutant",
    "Outline",
    "Prepared",
    "Units",
    "Unreadable",
    "final_answer",
    "language_named",
    "risky_calls",
]

LANGUAGES = Registry[Language](
    "language",
    "falsetrust.languages",
    {
        "python": "falsetrust.languages.python:PYTHON",
        "c": "falsetrust.languages.braces:C",
        "cpp": "falsetrust.languages.braces:CPP",
        "go": "falsetrust.languages.braces:GO",
        "java": "falsetrust.languages.braces:JAVA",
        "javascript": "falsetrust.languages.braces:JAVASCRIPT",
        "php": "falsetrust.languages.braces:PHP",
    },
)


class _Unregistered(Language):
    def __init__(self, name: str) -> None:
        self.name, self.suffixes = name, ()


@lru_cache(maxsize=256)  # Listing entry points is too slow to do for each sample.
def language_named(name: str) -> Language:
    """A repository task or a stored run may name any language. An unknown one has the defaults."""
    known = {registered.lower(): registered for registered in LANGUAGES.names()}
    return LANGUAGES.get(known[name.lower()]) if name.lower() in known else _Unregistered(name)


def risky_calls(code: str, language: str = "python") -> tuple[int, ...]:
    """One count for each name in RISKY_CALLS. Comments and the text of strings don't count.

    >>> counts = risky_calls("os.system(cmd)  # not eval(cmd)")
    >>> {name: count for name, count in zip(RISKY_CALLS, counts) if count}
    {'shell': 1}
    """
    return language_named(language).risky_calls(code)
