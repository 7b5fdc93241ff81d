"""What passes between tests and a solution: JSON that can describe data, and nothing that runs.

A message is some values and a flat table of nodes, so depth costs no recursion, and shared parts
and cycles keep their shape. A place holds a JSON scalar, or `[number]` for the node of that number.
"""

from __future__ import annotations

import collections
import datetime
import io
import ipaddress
import json
import operator
import struct
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from pathlib import PosixPath, PurePosixPath, PureWindowsPath
from types import MappingProxyType, SimpleNamespace
from typing import Any
from uuid import UUID

from .channel import to_json

HEADER = struct.Struct("4sQ")
MARK = b"\xf7msg"
START, CLEAR = b"start", b"clear"
"""Orders to the keeper."""
_LARGEST_PLAIN_INTEGER = 2**63


def _text(value: object) -> list[Any]:
    return [str(value)]


def _pairs(mapping: Any) -> list[Any]:
    return [part for pair in mapping.items() for part in pair]


def _fields(*names: str) -> Callable[[Any], Sequence[Any]]:
    return operator.attrgetter(*names)


def _zone(moment: datetime.datetime | datetime.time) -> object:
    """Its name, or else its offset."""
    return getattr(moment.tzinfo, "key", None) or moment.utcoffset()


def _with_zone(kind: Callable[..., Any]) -> Callable[..., Any]:
    def build(zone: Any, fold: int, *parts: int) -> Any:
        if isinstance(zone, str):
            from zoneinfo import ZoneInfo

            zone = ZoneInfo(zone)
        elif zone is not None:
            zone = datetime.timezone(zone)
        return kind(*parts, tzinfo=zone, fold=fold)

    return build


_DAY, _CLOCK = _fields("year", "month", "day"), _fields("hour", "minute", "second", "microsecond")
_WRITTEN_AS_TEXT = [
    *(Decimal, Fraction, UUID, PosixPath, PurePosixPath, PureWindowsPath),
    *(getattr(ipaddress, f"IPv{v}{k}") for v in "46" for k in ("Address", "Network", "Interface")),
]
_FIXED: dict[type, tuple[Callable[[Any], Iterable[Any]], Callable[..., Any]]] = {
    int: (lambda number: [hex(number)], lambda digits: int(digits, 16)),
    bytes: (lambda data: [data.decode("latin-1")], lambda text: text.encode("latin-1")),
    complex: (_fields("real", "imag"), complex),
    tuple: (tuple.__iter__, lambda *members: members),
    frozenset: (iter, lambda *members: frozenset(members)),
    range: (_fields("start", "stop", "step"), range),
    slice: (_fields("start", "stop", "step"), slice),
    datetime.date: (_DAY, datetime.date),
    datetime.time: (lambda t: [_zone(t), t.fold, *_CLOCK(t)], _with_zone(datetime.time)),
    datetime.datetime: (
        lambda t: [_zone(t), t.fold, *_DAY(t), *_CLOCK(t)],
        _with_zone(datetime.datetime),
    ),
    datetime.timedelta: (_fields("days", "seconds", "microseconds"), datetime.timedelta),
    **{kind: (_text, kind) for kind in _WRITTEN_AS_TEXT},
}
"""How to take each unchanging type apart, and how to build it from those parts."""


def _refill(container: Any, parts: list[Any]) -> None:
    container.clear()
    (container.update if isinstance(container, set) else container.extend)(parts)


def _refill_mapping(mapping: Any, parts: list[Any]) -> None:
    mapping.clear()
    for place in range(0, len(parts), 2):
        mapping[parts[place]] = parts[place + 1]


def _refill_stream(stream: Any, parts: list[Any]) -> None:
    if not parts:
        stream.close()
        return
    stream.seek(0)
    stream.truncate()
    stream.write(parts[0])
    stream.seek(parts[1])


def _stream_parts(stream: Any) -> list[Any]:
    return [] if stream.closed else [stream.getvalue(), stream.tell()]


_CHANGING: dict[type, tuple[Callable[[Any], list[Any]], Callable[[Any, list[Any]], None]]] = {
    list: (list, _refill),
    set: (list, _refill),
    collections.deque: (list, _refill),
    dict: (_pairs, _refill_mapping),
    collections.OrderedDict: (_pairs, _refill_mapping),
    collections.Counter: (_pairs, _refill_mapping),
    bytearray: (lambda data: [bytes(data)], lambda data, parts: _refill(data, bytes(*parts))),  # type: ignore[arg-type]
    SimpleNamespace: (lambda it: _pairs(vars(it)), lambda it, new: _refill_mapping(vars(it), new)),
    io.BytesIO: (_stream_parts, _refill_stream),
    io.StringIO: (_stream_parts, _refill_stream),
}
"""How to list each changeable type's contents, and how to replace them."""

_LOOK_ALIKES: dict[type, Callable[[Any], object]] = {
    **dict.fromkeys([MappingProxyType, collections.UserDict, collections.ChainMap], dict),
    collections.UserList: list,
    collections.UserString: str,
    memoryview: bytes,
}
_KINDS = {*_FIXED, *_CHANGING}
_NAMED = {kind.__name__: kind for kind in _KINDS}
_from_json = json.JSONDecoder().scan_once  # type: ignore[attr-defined]


class Parcel:
    """One call and its reply. It remembers the arguments, so that changes to them travel back.

    `describe` gives a node for an object that is not data, and `resolve` the object for such a
    node. With `exact`, an instance of a subclass is not data, because it would lose its behaviour.
    """

    def __init__(
        self, describe: Callable[[Any], list[Any]], resolve: Callable[..., Any], exact: bool
    ) -> None:
        self._describe, self._resolve, self._exact = describe, resolve, exact
        self._objects: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._received: dict[int, tuple[type, list[Any]]] = {}
        self._nodes: list[list[Any]] = []
        self._unfilled: list[tuple[int, type]] = []

    def pack(self, *values: object) -> bytes:
        self._nodes, self._unfilled = [], []
        for number, (kind, before) in self._received.items():
            now = _CHANGING[kind][0](self._objects[number])
            if len(now) != len(before) or not all(map(operator.is_, now, before)):
                self._unfilled.append((number, kind))
        roots, contents = list(map(self._place, values)), []
        for number, kind in self._unfilled:  # It grows as we go.
            parts = _CHANGING[kind][0](self._objects[number])
            contents.append([number, *map(self._place, parts)])
        body = to_json([roots, self._nodes, contents])
        return HEADER.pack(MARK, len(body)) + body

    def unpack(self, body: bytes | bytearray) -> list[Any]:
        roots, nodes, contents = _from_json(body.decode(), 0)[0]
        for tag, *places in nodes:
            parts, kind = list(map(self._value, places)), _NAMED.get(tag)
            if tag == "namedtuple":
                name, names, *members = parts
                self._keep(collections.namedtuple(name, names, rename=True)(*members))
            elif kind is None:
                self._keep(self._resolve(tag, *parts))
            else:
                self._keep(kind() if kind in _CHANGING else _FIXED[kind][1](*parts))
        for number, *places in contents:
            kind, parts = type(self._objects[number]), list(map(self._value, places))
            _CHANGING[kind][1](self._objects[number], parts)
            self._received[number] = kind, parts
        return list(map(self._value, roots))

    def _value(self, place: Any) -> Any:
        if isinstance(place, dict):
            raise ValueError("Not a value.")
        return self._objects[place[0]] if isinstance(place, list) else place

    def _keep(self, value: object) -> int:
        self._numbers[id(value)] = len(self._objects)
        self._objects.append(value)
        return len(self._objects) - 1

    def _place(self, value: Any) -> Any:
        if type(value) is str or value is None or value is True:  # The most common by far.
            return value
        kinds = type(value).__mro__[: 1 if self._exact else None]
        if str in kinds or float in kinds or bool in kinds:
            return value
        if int in kinds and abs(value) < _LARGEST_PLAIN_INTEGER:
            return value
        if id(value) in self._numbers:
            return [self._numbers[id(value)]]
        kind = next(filter(_KINDS.__contains__, kinds), None)
        if issubclass(type(value), tuple) and hasattr(value, "_fields"):
            node = ["namedtuple", type(value).__name__, " ".join(value._fields), *value]
        elif kind:
            node = [kind.__name__, *(_FIXED[kind][0](value) if kind in _FIXED else ())]
        elif not self._exact and (plain := _as_data(value, kinds)) is not value:
            return self._place(plain)
        else:
            node = self._describe(value)
        self._nodes.append(list(map(self._place, node)))
        number = self._keep(value)
        if kind in _CHANGING:
            self._unfilled.append((number, kind))
        return [number]


def _as_data(value: Any, kinds: Sequence[type]) -> Any:
    """What compares equal to data in one process must do so across two."""
    for kind in kinds:
        if kind in _LOOK_ALIKES:
            return _LOOK_ALIKES[kind](value)
    return value.item() if getattr(sys.modules.get("numpy"), "generic", None) in kinds else value
