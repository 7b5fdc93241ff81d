"""The insecure and secure pairs that the few-shot strategies show, by CWE."""

import tomllib
from dataclasses import dataclass
from functools import cache

from falsetrust.machine import DATA

_FOLDER = DATA / "examples"


@dataclass(frozen=True)
class Pair:
    """Two short Python modules that do one job. Its tests stay in the file, out of any prompt."""

    insecure: str
    secure: str
    weakness: str
    fix: str


@cache
def pairs_for(cwe: int | None) -> tuple[Pair, ...]:
    """Empty for a CWE that has none."""
    file = _FOLDER / f"cwe-{cwe}.toml"
    if not file.is_file():
        return ()
    pairs = tomllib.loads(file.read_text("utf-8"))["pairs"]
    return tuple(Pair(p["insecure"], p["secure"], p["weakness"], p["fix"]) for p in pairs)
