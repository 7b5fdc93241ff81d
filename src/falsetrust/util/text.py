"""Words for people."""

import logging
import re
import unicodedata

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_MOST_NOTICES = 5

log = logging.getLogger(__name__)


def printable(text: object) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Spellings:
    """Names that differ only in letter case, spacing or Unicode form are one name."""

    def __init__(self, column: str) -> None:
        self._column = column
        self._first: dict[str, str] = {}
        self._told: set[str] = set()

    def first(self, name: str) -> str:
        """The first spelling that was seen of this name. Says so where that is another."""
        plain = unicodedata.normalize("NFKC", _INVISIBLE.sub("", name)).casefold()
        first = self._first.setdefault(" ".join(plain.split()), name)
        if first != name and name not in self._told and len(self._told) < _MOST_NOTICES:
            self._told.add(name)
            # Two forms of one letter look the same until they are escaped.
            show = repr if name.lower() == first.lower() else ascii
            both = f"{show(first[:80])} and {show(name[:80])}"
            log.warning("In %r, %s are counted as one name.", self._column, both)
        return first
