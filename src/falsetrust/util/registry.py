"""Tables of names, which other packages extend through entry points."""

import os
import pkgutil
import sys
from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache
from importlib.metadata import EntryPoints, entry_points
from typing import Generic, TypeVar, cast

from falsetrust.errors import InputError

T = TypeVar("T")


class Registry(Generic[T]):
    """Maps names to `module:attribute`, imported on first use."""

    def __init__(self, noun: str, group: str, built_in: Mapping[str, str]) -> None:
        self._noun = noun
        self._group = group
        self._built_in = built_in

    def names(self) -> list[str]:
        added = sorted(self._added().names - self._built_in.keys())
        return [*self._built_in, *added]

    def get(self, name: str) -> T:
        if name in self._built_in:
            return cast(T, pkgutil.resolve_name(self._built_in[name]))
        for entry in self._added().select(name=name):
            return cast(T, entry.load())
        raise unknown_name(self._noun, name, self.names())

    def _added(self) -> EntryPoints:
        places = tuple((p, os.path.exists(p) and os.stat(p).st_mtime_ns) for p in sys.path)
        return _installed(places).select(group=self._group)


@lru_cache(maxsize=1)
def _installed(places: object) -> EntryPoints:
    """Listing them reads a file of every package, so it waits for a change in the `places`."""
    found = entry_points()
    return EntryPoints(entry for group in found.groups for entry in found.select(group=group))


def unknown_name(noun: str, name: str, known: list[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest ones as its fix."""
    if len(known) <= 20:
        fix = f"Choose from: {', '.join(known)}."
    elif close := get_close_matches(name, known, cutoff=0.4):
        fix = f"Did you mean {' or '.join(close)}?"
    else:
        fix = f"There are {len(known)}, such as {', '.join(known[:3])}."
    return InputError(f"There is no {noun} named {name!r}.", fix)
