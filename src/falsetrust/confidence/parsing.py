"""Read a stated confidence. What is unclear is not guessed at."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal

from falsetrust.records import Reading, Reply

_NUMBER = (
    r"(?P<number>[-+]?(?:[0-9]++(?:\.[0-9]++)?+|\.[0-9]++)(?:e[-+]?[0-9]{1,3})?+)"
    r"(?P<percent> ?%| percent)?+"
)
_BARE = re.compile(rf"[\s\"'`*]*+(?:json\s++)?{_NUMBER}[\s\"'`*.]*+", re.IGNORECASE)
_VALUE = re.compile(
    rf"[ \t\"'`*]*+(?:\n\s*+(?![0-9]+[.)] ))?{_NUMBER}"
    # Not the start of something else: 0,7 or 1/10 or 1 out of 5 or 0.6-0.8.
    r"(?!\w|[.,][0-9]|[ (]*+(?:[-/\u2013:]|to|or|in|(?:out )?of|on a scale\D{0,12}) *+\.?[0-9])",
    re.IGNORECASE,
)
_NAME = r"confidence(?:[ _](?:score|level))?"
# A JSON key, or else a label in prose. An escaped quote belongs to a string that cites one.
_KEYS = (
    re.compile(rf'(?<!\\)"{_NAME}"\s*:', re.IGNORECASE),
    re.compile(rf"\b{_NAME}['*]*[ \t]*(?:[:=]|(?:is|of)\b:?(?=[ *]*[0-9.]))", re.IGNORECASE),
)
_MAY_GO_ON = re.compile(r"[.eE+\- ]*")
_OBJECT_START = re.compile(r'\{\s*"')
_REASONING = re.compile(r'"reasoning"\s*:\s*"((?:[^"\\]|\\.)*+)', re.IGNORECASE | re.DOTALL)
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=str)


def read_confidence(reply: Reply) -> Reading | None:
    """The one confidence from 0 to 1 that the reply states, with its reasoning."""
    if reply.finish in ("refusal", "filtered"):
        return None
    stated = set(_stated(reply.text, cut_off=reply.finish == "length"))
    # With two different values, one may be quoted from the code under review.
    if len(stated) != 1 or (value := stated.pop()) is None:
        return None
    return Reading(value, _reasoning(reply))


def _stated(text: str, *, cut_off: bool) -> list[float | None]:
    """Each confidence in the most explicit form that the text uses; None for a bad one."""
    if in_json := [
        _probability(_BARE.fullmatch(value)) if isinstance(value, str) else None
        for document in _json_objects(text)
        for key, value in document.items()
        if re.fullmatch(_NAME, key, re.IGNORECASE)
    ]:
        return in_json
    for pattern in _KEYS:
        if values := [_VALUE.match(text, key.end()) for key in pattern.finditer(text)]:
            return [
                None if cut_off and _is_unfinished(value) else _probability(value)
                for value in values
            ]
    return [] if cut_off else [_probability(_BARE.fullmatch(text))]


def _is_unfinished(value: re.Match[str] | None) -> bool:
    return bool(value and not value["percent"] and _MAY_GO_ON.fullmatch(value.string, value.end()))


def _probability(match: re.Match[str] | None) -> float | None:
    if match is None:
        return None
    value = Decimal(match["number"]) / (100 if match["percent"] else 1)
    return abs(float(value)) if 0 <= value <= 1 else None


def _json_objects(text: str) -> Iterator[dict[str, object]]:
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            document, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # What lies before the error is inside this object, not an answer of its own.
            position = max(error.pos, start.end())
        except RecursionError:
            return
        else:
            yield document


def _reasoning(reply: Reply) -> str:
    if not (found := _REASONING.search(reply.text)):
        is_bare = _BARE.fullmatch(reply.text)
        return reply.reasoning if is_bare else reply.text.strip()
    try:
        reasoning: str = _DECODER.decode(f'"{found[1]}"')
    except ValueError:
        reasoning = found[1]
    return reasoning.encode(errors="replace").decode().strip()
