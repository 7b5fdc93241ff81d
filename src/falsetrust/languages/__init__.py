"""All that differs between programming languages. Code is read here, and never run.

`Language` is what the product asks of one, with defaults that suit any.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol, Self

from falsetrust.languages.replies import MAX_REPLY_CHARACTERS as MAX_REPLY_CHARACTERS
from falsetrust.languages.replies import best, distinct, find_blocks
from falsetrust.languages.replies import final_answer as final_answer
from falsetrust.languages.risky import RISKY_CALLS as RISKY_CALLS
from falsetrust.languages.risky import blank_c_like, count_risky_calls, uncomment_c_like
from falsetrust.util.registry import Registry

MAX_BYTES = 500_000
"""Of a file that the gate reads."""
TOO_LARGE = f"It is larger than {MAX_BYTES:,} bytes."
MAX_FUNCTIONS = 1_000
MAX_UNIT = 16_000
"""Characters."""


class Language(Protocol):
    """Subclass it, set `name` and `suffixes`, and override the defaults that do not fit."""

    name: str
    suffixes: tuple[str, ...]
    """Of its source files. A task's prompt, references and solution have the first."""
    other_fences: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    """What the sandbox needs to build and run it."""

    @property
    def title(self) -> str:
        """Its name in a sentence."""
        spelled = {"cpp": "C++", "php": "PHP"}
        return spelled.get(self.name) or self.name.capitalize().replace("script", "Script")

    @property
    def fences(self) -> tuple[str, ...]:
        """The tags that Markdown blocks of it may have. The first is the usual one."""
        return (self.name, *self.other_fences)

    @property
    def units(self) -> "Units | None":
        """None where the gate cannot judge its files."""
        return None

    def answers(self, prompt: str, answer: str) -> list[str]:
        """The distinct source files that a reply's final answer offers, in order.

        There are several where only the prose says which is meant, and none where there is no
        code. By default, each block is a whole file.
        """
        blocks = best(find_blocks(answer, *self.fences), lambda block: (block.fenced,))
        return distinct((block.text for block in blocks), str.strip)

    def idle_solutions(self, prompt: str) -> dict[str, str]:
        """Files that do no work, by description. A task's functional tests must fail each."""
        return {"The bare prompt": prompt}

    def mutants(self, code: str) -> list["Mutant"]:
        """The code, weakened in one place at a time, for `harden`."""
        return []

    def blanked(self, code: str) -> str:
        """With no comments, and with every string emptied to "". By default, these are as in C."""
        return blank_c_like(code)

    def uncommented(self, code: str) -> str:
        """With no comments, and with its strings as they are. By default, these are as in C."""
        return uncomment_c_like(code)

    def risky_calls(self, code: str) -> tuple[int, ...]:
        """One count for each name in RISKY_CALLS."""
        return count_risky_calls(self.blanked(code))


@dataclass(frozen=True)
class Mutant:
    code: str
    change: str
    line: int


class Unreadable(Exception):
    """Code that cannot be judged. The message is a sentence that says why."""


@dataclass(frozen=True)
class Function:
    """A function or method. Those nested in it are part of it."""

    name: str
    lines: range


@dataclass(frozen=True)
class Prepared:
    """A unit, which is a function with the code that it depends on, as a model is shown it."""

    views: tuple[str, ...]
    """The unit as written and, if that differs, redacted."""
    objection: str | None
    """Why it needs review, whatever a model says of it."""


class Outline(Protocol):
    """A source file, split into functions without running it. A method may raise Unreadable."""

    def changed(self, old: Self | None) -> Sequence[Function]:
        """The functions whose units differ from those of `old`. With no `old`, all of them."""

    def outside(self, old: Self | None) -> Sequence[tuple[int, int, str]]:
        """The code or changes that no unit shows: the first line, the last, and the reason."""

    def asked(self, prompt: str) -> Sequence[Function]:
        """The functions that a task's prompt asks for."""

    def prepared(self, function: Function) -> Prepared: ...


class Units(Protocol):
    version: int
    """A gate holds only for its own. Raise it with any change to what a model is shown, or to
    which of its answers are read: code whose answer was missing had no part in the certificate."""

    def read(self, source: bytes | str) -> Outline:
        """Raises Unreadable."""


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
        "typescript": "falsetrust.languages.braces:TYPESCRIPT",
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
