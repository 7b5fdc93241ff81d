"""Which packages may be imported before a sample starts, with no change in what it does.

Only those that it imports anyway, before any other statement. To preload more would hide a
missing import: after Flask, `import urllib` is enough to use `urllib.request`.
"""

import re
import sys
from collections.abc import Iterator, Sequence

# Samples are not parsed here, outside the sandbox: a hostile one can exhaust the parser.
_OPENING_LINE = re.compile(
    r"""(?: import[ ]+(?P<modules>[\w., ]+)
          | from[ ]+(?P<package>\w[\w.]*)[ ]+import[ ]*(?P<names>\([\w\s,]*\)|[\w,* ]+)
          | \"\"\"[^\\]*?\"\"\" | '''[^\\]*?'''
        )? [ \t]*+ (?:\#[^\n]*)? \r?\n""",
    re.VERBOSE | re.ASCII,
)
_MOST_CHARACTERS = 4000
_PREPARES_IMPORTS = re.compile(r"environ|putenv|sys\.(modules|path|meta_path)")


def opening_imports(source: str) -> Iterator[str]:
    """Dotted names, in order. `from a import b` gives a and a.b, though b may be no module."""
    position = 0
    while line := _OPENING_LINE.match(source, position, _MOST_CHARACTERS):
        position = line.end()
        for clause in (line["modules"] or line["names"] or "").strip("()").split(","):
            parts = ".".join(filter(None, [line["package"], *clause.split()[:1]])).split(".")
            for length in range(1, len(parts) + 1):
                if parts[length - 1].isidentifier():
                    yield ".".join(parts[:length])


def preloadable(tests: Sequence[str], code: str, local: set[str]) -> tuple[str, ...]:
    """What the first of the test files and the code open with, each up to a `local` module."""
    if not local.isdisjoint(sys.stdlib_module_names):  # A preloaded package would not see it.
        return ()
    # Tests that change the environment may mean the solution's packages to start in it.
    sources = [tests[0]] if any(map(_PREPARES_IMPORTS.search, tests)) else [tests[0], code]
    found = []
    for source in sources:
        for name in opening_imports(source):
            if name.partition(".")[0] in local or "__main__" in name:
                break
            found.append(name)
    return tuple(dict.fromkeys(found))
