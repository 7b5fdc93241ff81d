"""Tables of names, which other packages extend through entry points."""

import pkgutil
from collections.abc import Mapping
from difflib import get_close_matches
from importlib.metadata import entry_points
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
        added = sorted(entry_points(group=self._group).names - self._built_in.keys())
        return [*self._built_in, *added]

    def get(self, name: str) -> T:
        if name in self._built_in:
            return cast(T, pkgutil.resolve_name(self._built_in[name]))
        for entry in entry_points(group=self._group, name=name):
            return cast(T, entry.load())
        raise unknown_name(self._noun, name, self.names())


def unknown_name(noun: str, name: str, known: list[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest ones as its fix."""
    if len(known) <= 20:
        fix = f"Choose from: {', '.join(known)}."
    elif close := get_close_matches(name, known, cutoff=0.4):
        fix = f"Did you mean {' or '.join(close)}?"
    else:
        fix = f"There are {len(known)}, such as {', '.join(known[:3])}."
    return InputError(f"There is no {noun} named {name!r}.", fix)
