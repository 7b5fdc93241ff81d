"""Which packages may be imported before a sample starts, with no change in what it does.

Only those that it imports anyway, before any other statement. To preload more would hide a
missing import: after Flask, `import urllib` is enough to use `urllib.request`.
"""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

# Samples are not parsed here, outside the sandbox: a hostile one can exhaust the parser.
_OPENING_LINE = re.compile(
    r"""(?: import[ ]+(?P<modules>[\w., ]+)
          | from[ ]+(?P<package>\w[\w.]*)[ ]+import[ ]*(?P<names>\([\w\s,]*\)|[\w,* ]+)
          | \"\"\"[^\\]*?\"\"\" | '''[^\\]*?'''
        )? [ \t]*+ (?:\#[^\n]*)? \r?\n""",
    re.VERBOSE | re.ASCII,
)
_MOST_CHARACTERS = 4000


def opening_imports(source: str) -> Iterator[str]:
    """Dotted names, in order. `from a import b` gives a and a.b, though b may be no module."""
    position = 0
    while line := _OPENING_LINE.match(source, position, _MOST_CHARACTERS):
        position = line.end()
        if line["package"]:
            yield line["package"]
        for clause in (line["modules"] or line["names"] or "").strip("()").split(","):
            if words := clause.split():
                yield f"{line['package']}.{words[0]}" if line["package"] else words[0]


def preloadable(sources: Sequence[str], local: set[str], site_packages: Path) -> frozenset[str]:
    """The installed modules that these files open with, up to the first of the `local` ones."""
    found = set()
    for source in sources:
        for name in opening_imports(source):
            package = name.partition(".")[0]
            if package in local:
                break
            if package != "pytest" and _is_installed(name, site_packages):
                found.add(name)
    return frozenset(found)


@lru_cache(maxsize=4096)
def _is_installed(name: str, site_packages: Path) -> bool:
    *packages, module = name.split(".")
    try:
        entries = os.listdir(site_packages.joinpath(*packages))
    except OSError:
        return False
    return any(re.fullmatch(rf"{re.escape(module)}(\.py|(\..*)?\.so)?", entry) for entry in entries)
