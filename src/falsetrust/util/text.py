"""Text and numbers as people read them, and the size of a text in tokens."""

import logging
import re
import unicodedata

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_TOKEN = re.compile(rb"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[ \t]{2,8}|[^ ]")
_MOST_NOTICES = 5

log = logging.getLogger(__name__)


def printable(text: object) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def cut(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    return f"{text[:length]}… [{len(text) - length:,} more characters]"


def most_tokens(text: str) -> int:
    """A count that errs high, since most models' tokenizers are not at hand."""
    return len(_TOKEN.findall(text.encode(errors="replace")))


def percent(share: float) -> str:
    """Whole numbers, except that only none is 0% and only all is 100%."""
    if 1e-9 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:z.0%}"


def dollars(cost: float, *, estimate: bool = False) -> str:
    """Four places, since a call costs less than a cent. An estimate has them only below $1."""
    return f"${cost:,.2f}" if estimate and not 0 < cost < 1 else f"${cost:,.4f}"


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
