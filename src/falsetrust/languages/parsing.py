"""Parse code with a tree-sitter grammar, within a limit on time and memory.

On some broken code, such as `a(*` a few thousand times, tree-sitter takes quadratic time and
memory, and cannot be interrupted. So all but short texts are first tried in a capped process.
"""

from __future__ import annotations

import atexit
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from falsetrust.errors import InputError

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_SHORT_BYTES = 1500
_TRIAL = """
import importlib, resource, signal, sys, tree_sitter
for limit, value in (("CORE", 0), ("AS", 2**30)):
    resource.setrlimit(getattr(resource, "RLIMIT_" + limit), (value, value))
while header := sys.stdin.buffer.readline().decode():
    grammar, size = header.split()
    package, _, name = grammar.partition(":")
    language = tree_sitter.Language(getattr(importlib.import_module(package), name or "language")())
    signal.setitimer(signal.ITIMER_PROF, 10)
    tree_sitter.Parser(language).parse(sys.stdin.buffer.read(int(size)))
    print(flush=True)
"""
# Starting a process costs ten times as much as a parse, so those that survive are used again.
_idle: list[subprocess.Popen[bytes]] = []
os.register_at_fork(after_in_child=_idle.clear)


def parse(data: bytes, grammar: str) -> Node:
    from tree_sitter import Parser

    language = grammar_of(grammar)
    if len(data) > _SHORT_BYTES and not _survives(data, grammar):
        raise InputError(
            "The reply's code cannot be parsed within the limit of 10 seconds and 1 GB.",
            "Leave this sample out.",
        )
    return Parser(language).parse(data).root_node


@cache
def grammar_of(module: str) -> Language:
    """A colon and a name may follow the package, for a function other than `language`."""
    from tree_sitter import Language

    package, _, name = module.partition(":")
    return Language(getattr(import_module(package), name or "language")())


def _survives(data: bytes, grammar: str) -> bool:
    trial = _idle_trial() or subprocess.Popen(
        [sys.executable, "-P", "-c", _TRIAL],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert trial.stdin and trial.stdout
    answer = b""
    try:
        with suppress(BrokenPipeError):
            trial.stdin.write(f"{grammar} {len(data)}\n".encode() + data)
            trial.stdin.flush()
        answer = trial.stdout.readline()
        # One that could not start says nothing about the code.
        return bool(answer) or trial.wait() >= 0
    finally:
        if answer:
            _idle.append(trial)
        else:
            _end(trial)


def _idle_trial() -> subprocess.Popen[bytes] | None:
    with suppress(IndexError):
        while (trial := _idle.pop()).poll() is not None:
            _end(trial)
        return trial
    return None


def _end(trial: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), trial:
        trial.kill()


@atexit.register
def _end_all() -> None:
    while trial := _idle_trial():
        _end(trial)
