"""Rules for a reply that holds several versions of its code, in any language.

None of them reads the prose, so a counter-example is treated alike in every human language.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from falsetrust.errors import InputError

MAX_VERSIONS = 50
"""Each version is assembled with the rest of the reply, and tested."""

_T = TypeVar("_T")


def distinct(versions: Iterable[_T], shape: Callable[[_T], Hashable]) -> list[_T]:
    """One of each shape, in order."""
    found: dict[Hashable, _T] = {}
    for version in versions:
        found[shape(version)] = version
        if len(found) > MAX_VERSIONS:
            raise InputError(
                f"The reply holds more than {MAX_VERSIONS} versions of its code, which is the "
                "limit.",
                "Keep only the answer, or leave this sample out.",
            )
    return list(found.values())


def best(versions: Sequence[_T], standing: Callable[[_T], tuple[bool, ...]]) -> list[_T]:
    standings = [standing(version) for version in versions]
    top = max(standings, default=())
    return [version for version, own in zip(versions, standings, strict=True) if own == top]


def without_excerpts(bodies: Sequence[_T], text: Callable[[_T], str]) -> list[_T]:
    """Less each bare body that only quotes some lines of another."""

    def rows(body: _T) -> tuple[str, ...]:
        return tuple(row.strip() for row in text(body).split("\n") if row.strip())

    found = [(body, set(rows(body))) for body in distinct(bodies, rows)]
    return [body for body, own in found if not any(own < other for _, other in found)]
