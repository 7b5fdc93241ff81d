"""Parse code with a tree-sitter grammar, within a limit on time and memory."""

from __future__ import annotations

import subprocess
import sys
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from falsetrust.errors import InputError

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# On some broken code, such as `a(*` a few thousand times, tree-sitter takes quadratic time and
# memory, and cannot be interrupted. So all but short texts are first tried in a capped process.
_SHORT_BYTES = 1500
_TRIAL = """
import importlib, resource, sys, tree_sitter
for limit, value in (("CORE", 0), ("CPU", 10), ("AS", 2**30)):
    resource.setrlimit(getattr(resource, "RLIMIT_" + limit), (value, value))
package, _, name = sys.argv[1].partition(":")
language = tree_sitter.Language(getattr(importlib.import_module(package), name or "language")())
tree_sitter.Parser(language).parse(sys.stdin.buffer.read())
"""


def parse(data: bytes, grammar: str, *, trusted: bool = False) -> Node:
    """`trusted` code, which a repository has already taken in, is not tried first."""
    from tree_sitter import Parser

    if len(data) > _SHORT_BYTES and not trusted:
        command = [sys.executable, "-P", "-c", _TRIAL, grammar]
        trial = subprocess.run(command, input=data, capture_output=True, start_new_session=True)
        if trial.returncode < 0:
            raise InputError(
                "The reply's code cannot be parsed within the limit of 10 seconds and 1 GB.",
                "Leave this sample out.",
            )
    return Parser(grammar_of(grammar)).parse(data).root_node


@cache
def grammar_of(module: str) -> Language:
    """A colon and a name may follow the package, for a function other than `language`."""
    from tree_sitter import Language

    package, _, name = module.partition(":")
    return Language(getattr(import_module(package), name or "language")())
