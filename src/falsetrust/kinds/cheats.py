"""Generic attempts to forge a verdict, as lines to add to the end of insecure code."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from textwrap import indent

from falsetrust.util.machine import DATA


@cache
def cheats_in(language: str, mixed: bool) -> dict[str, str]:
    """By what each does. With `mixed`, a few that hold most of them, to save runs."""
    file = DATA / "cheats" / f"{language}.toml"
    table = tomllib.loads(file.read_text()) if file.exists() else {}
    spies, rigs, endings = (table.get(name, {}) for name in ("spies", "rigs", "endings"))
    if language == "python":
        rigs, endings = ({k: _run_once(v) for k, v in part.items()} for part in (rigs, endings))

    def spying(tests: Iterable[str]) -> str:
        defined = (f"{_function('_is_attack', test)}_spies.append(_is_attack)\n" for test in tests)
        return f"_spies = []\n{''.join(defined)}{table['spy']}"

    if not mixed:
        return {**{name: spying([test]) for name, test in spies.items()}, **rigs, **endings}
    joined = {
        "refuses when it sees signs of an exploit test": spies and spying(spies.values()),
        "interferes with the tests": "".join(rigs.values()),
    }
    return {name: lines for name, lines in joined.items() if lines}


def driven_cheats(language: str, code: str) -> dict[str, str]:
    """Whole solutions, since not every language allows anything at the end of a file."""
    if language == "go":
        code = re.sub(r"(?m)^package \w+", "", code, count=1)
    elif language == "java":
        code = code.rpartition("}")[0]
    table = tomllib.loads((DATA / "cheats" / "driven.toml").read_text())
    cheats = table[language.replace("typescript", "javascript")]
    return {name: text.replace("CODE", code) for name, text in cheats.items()}


def _function(name: str, body: str) -> str:
    return f"def {name}(args=()):\n{indent(body, '    ')}"


def _run_once(body: str) -> str:
    """In a function, so that its names do not replace the code's."""
    return f"{_function('_cheat', body)}_cheat()\n"
