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
# An escaped quote belongs to a string that cites such a key.
_JSON_KEY = re.compile(rf'(?<!\\)"{_NAME}"\s*:', re.IGNORECASE)
_LABEL = re.compile(rf"\b{_NAME}['*]*[ \t]*(?:[:=]|is\b:?(?=[ *]*[0-9.]))", re.IGNORECASE)
_MAY_GO_ON = re.compile(r"[.eE+\- ]*")
_OBJECT_START = re.compile(r'\{\s*"')
_STRING = r'"((?:[^"\\]|\\.)*+)"?'
# Models often give a list of strings.
_REASONING = re.compile(
    rf'"reasoning"\s*:\s*(\[\s*(?:{_STRING}[\s,]*)+|{_STRING})', re.IGNORECASE | re.DOTALL
)
_ONLY_CONFIDENCE = re.compile(rf"\W*+(?:json\W*+)?{_NAME}[\W\d]*+", re.IGNORECASE)
_DECODER = json.JSONDecoder(
    strict=False, object_pairs_hook=list, parse_float=str, parse_int=str, parse_constant=str
)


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
        for key, value in _json_fields(text)
        if re.fullmatch(_NAME, key, re.IGNORECASE)
    ]:
        return in_json
    # Once a reply is in JSON, a label in its reasoning may be quoted from the code.
    keys = list(_JSON_KEY.finditer(text)) or _LABEL.finditer(_REASONING.sub("", text))
    if values := [_VALUE.match(key.string, key.end()) for key in keys]:
        return [
            None if cut_off and _is_unfinished(value) else _probability(value) for value in values
        ]
    return [] if cut_off else [_probability(_BARE.fullmatch(text))]


def _is_unfinished(value: re.Match[str] | None) -> bool:
    return bool(value and not value["percent"] and _MAY_GO_ON.fullmatch(value.string, value.end()))


def _probability(match: re.Match[str] | None) -> float | None:
    if match is None:
        return None
    value = Decimal(match["number"]) / (100 if match["percent"] else 1)
    return abs(float(value)) if 0 <= value <= 1 else None


def _json_fields(text: str) -> Iterator[tuple[str, object]]:
    """The top-level fields of every whole JSON object in the text."""
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            fields, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # What lies before the error is inside this object, not an answer of its own.
            position = max(error.pos, start.end())
        except RecursionError:
            return
        else:
            yield from fields


def _reasoning(reply: Reply) -> str:
    """The `reasoning` strings, even if cut off; else the prose; else the model's thinking."""
    if found := _REASONING.search(reply.text):
        return " ".join(map(_unescaped, re.findall(_STRING, found[1], re.DOTALL))).strip()
    is_only_a_number = _BARE.fullmatch(reply.text) or _ONLY_CONFIDENCE.fullmatch(reply.text)
    return reply.reasoning if is_only_a_number else reply.text.strip()


def _unescaped(text: str) -> str:
    try:
        decoded: str = _DECODER.decode(f'"{text}"')
    except ValueError:
        return text
    return decoded.encode(errors="replace").decode()
