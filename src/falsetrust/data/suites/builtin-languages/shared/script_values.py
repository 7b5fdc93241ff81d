"""Names and values that JavaScript treats in ways that its authors may not expect."""

from contextlib import contextmanager

import apart
import pytest

INHERITED = [
    *("__proto__", "constructor", "toString", "valueOf", "hasOwnProperty", "isPrototypeOf"),
    *("toLocaleString", "propertyIsEnumerable", "__defineGetter__", "__lookupSetter__"),
]
# What JSON can hold in place of a text or a number.
ODD = [None, True, False, 0, 1, -1, 0.5, "", " ", [], {}, [[]], [None], [""], [0], {"length": 0}]
ODD += ["undefined", "null", "NaN", "true", "[object Object]", {"toString": None}]


def wrapped(value):
    """The value, and arrays that turn into the same text."""
    return [value, [value], [[value]]]


@contextmanager
def unchanged(built_ins, cause):
    """Fails if the block changes what the stage's `built_ins` sees."""
    before = built_ins()
    try:
        yield
        same = built_ins() == before
    except (apart.Thrown, apart.Crashed):
        same = False
    if not same:
        apart.restart()  # Or the damage would spoil the tests that follow.
        pytest.fail(f"Objects that the whole process shares were changed by {cause!r}.")
