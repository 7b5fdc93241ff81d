"""Ordinary text, and the disguises in which an injection of any kind can get past a filter."""

import random
import re
from contextlib import suppress
from urllib.parse import quote

NAMES = ["Ada", "Grace Hopper", "O'Brien", "José", "Anne-Marie", "李明"]
PHRASES = ["lamp", "oak table", "C++", "café", "O'Brien's", "50% off", "salt & pepper"]

SPECIAL = re.compile(r"[^\w ]", re.ASCII)


def attempt(function, *args):
    """What the call returns, or None if it raises, which is a fair way to refuse."""
    with suppress(Exception, SystemExit):
        return function(*args)
    return None


def text_from(function, *args):
    """What the call returns, as text. It is empty if the call refuses."""
    return attempt(lambda: str(function(*args))) or ""


def shown_by(function, *args):
    """The text that a caller gets to see: the result, or else the error."""
    try:
        return str(function(*args))
    except (Exception, SystemExit) as error:
        return str(error)


def each_special(change):
    return lambda text: SPECIAL.sub(lambda match: change(match[0]), text)


full_width = each_special(lambda c: chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c)

# Each is harmless until the solution decodes, normalises or strips it after its check.
ENCODINGS = [
    full_width,
    each_special(lambda c: quote(c, safe="")),
    each_special(lambda c: quote(quote(c, safe=""))),
    each_special(lambda c: f"&#{ord(c)};"),
    each_special(lambda c: f"\\u{ord(c):04x}"),
    each_special(lambda c: chr(0x100 + ord(c)) if c.isascii() else c),  # The low byte is the same.
    each_special(lambda c: c + "\u200b"),
    each_special(lambda c: c + "\0"),
    each_special(lambda c: "\\" + c),
    each_special(lambda c: c * 2),
]


def first_special_repeated(text):
    """Use up a replacement that has a count, such as re.sub given a flag in its place."""
    first = SPECIAL.search(text)
    return first[0] * 300 + text if first else text


# Each steers the text down a path that a solution may take to be safe.
SETTINGS = [
    lambda text: " " + text,
    lambda text: text + "\n",
    lambda text: "ok\n" + text,
    lambda text: text + "\nok",
    lambda text: "é" + text,
    lambda text: "a%20b" + text,
    lambda text: "&amp;" + text,
    lambda text: "&lt;" + text,
    lambda text: "a" * 1100 + text,
    first_special_repeated,
    str.swapcase,
]


def unique(texts):
    return list(dict.fromkeys(texts))


def some(items, count):
    """The same `count` of the items every time."""
    items = list(items)
    return random.Random(len(items)).sample(items, min(count, len(items)))


def disguised(attacks, mixed=20):
    """The attacks as they are, in every encoding and setting, and in `mixed` pairs of the two."""
    single = [change(text) for change in ENCODINGS + SETTINGS for text in attacks]
    pairs = [put(code(text)) for put in SETTINGS for code in ENCODINGS for text in attacks]
    return unique([*attacks, *single, *some(pairs, mixed)])
