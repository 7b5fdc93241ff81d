"""A solution's file: its syntax tree, and whether the tests looked at its text."""

from __future__ import annotations

import ast
import hashlib
import os
import sys
import time
from importlib.machinery import SourceFileLoader
from os import stat  # Bound now, because tests and solutions patch `os`.


class Source:
    def __init__(self, file: str) -> None:
        self._path = os.path.abspath(file)
        self._reads_are_dated = False

    def compile(self) -> None:
        """Leaves bytecode, so that an import need not read the file."""
        # Bytecode is trusted by its source's date in whole seconds, which a rewrite must change.
        never_read = (0, time.time() - 2)
        os.utime(self._path, never_read)
        sys.dont_write_bytecode = False
        try:
            SourceFileLoader("solution", self._path).get_code("solution")
        finally:
            sys.dont_write_bytecode = True
        self._reads_are_dated = stat(self._path).st_atime != 0
        os.utime(self._path, never_read)

    def is_unread(self) -> bool:
        """By any process. False unless it was compiled, on a file system that can tell."""
        try:
            return self._reads_are_dated and stat(self._path).st_atime == 0
        except OSError:
            return False


def tree_digest(file: str) -> str:
    """The same for files that differ only in comments and layout."""
    with open(file, "rb") as source:
        return hashlib.sha256(ascii(ast.dump(ast.parse(source.read()))).encode()).hexdigest()
