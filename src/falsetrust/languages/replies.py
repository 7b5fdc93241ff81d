"""A reply's answer, its fenced blocks, and the rules for several versions of its code.

None of them reads the prose, so a counter-example is treated alike in every human language.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from falsetrust.errors import InputError
from falsetrust.util.reasoning import split_reasoning

MAX_REPLY_CHARACTERS = 1_000_000
"""For code and patches alike. Reasoning does not count."""
MAX_VERSIONS = 50
"""Each version is assembled with the rest of the reply, and tested."""

_T = TypeVar("_T")

_END_OF_TEXT = re.compile(r"<\|(?:endoftext|end_of_text|im_end|eot_id)\|>(?=<\||[ \t]*$)", re.M)
_NEUTRAL_TAGS = {"", "code", "text", "plaintext"}

# Strings and comments are matched too, so that a fence inside one is passed over.
_FENCE_OR_STRING = re.compile(
    r"""
      \\. | R"\((?>(?!\)"|R"\().)*+\)" | \"\"\"(?:[^\\]|\\.)*?\"\"\" | '''(?:[^\\]|\\.)*?'''
    | "(?>[^"\\\n]|\\.)*+" | '(?>[^'\\\n]|\\.)*+'
    | ^[ \t]*+```(?:(?:python|py)[ ])?(?P<inline>[^`\n]++)```[ \t]*$
    | (?P<fence>(?<!`)`{3,}+|^[ \t]*+~{3,}+)[ \t]*+(?P<tag>[\w+\#-]*+)(?:[:\ ][^`\n]*+)?$\n?
    | ^[ \t]*+(?:\#[ ]|//)[^\n]*+ | (?<=[ \t])(?:\#|//)[ ][^\n]*+
    | (?:^[ \t]*+|(?<=[;{][ ]))/\*(?>(?!\*/|^[ \t]*+/\*|[;{][ ]/\*).)*+\*/
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    text: str
    fenced: bool
    """False for the text around fences, which may still be code: some replies open no fence."""
    unfinished: bool
    """The reply ends inside it, so it may have been cut off."""


def final_answer(reply: str) -> str:
    """A reply less its reasoning and all that follows an end-of-text token, with Unix line ends."""
    answer = split_reasoning(reply.removeprefix("\ufeff"))[1]
    if len(answer) > MAX_REPLY_CHARACTERS:
        raise InputError(
            f"The reply has {len(answer):,} characters, and the limit is {MAX_REPLY_CHARACTERS:,}.",
            "Shorten it, or leave this sample out.",
        )
    return _END_OF_TEXT.split(re.sub(r"\r\n?", "\n", answer), maxsplit=1)[0]


def find_blocks(answer: str, *tags: str) -> list[Block]:
    """The parts of a reply, in order, less those fenced as a language that is not among `tags`."""
    wanted = _NEUTRAL_TAGS.union(tags)
    blocks = []
    start, margin, tag = 0, 0, None
    for match in _FENCE_OR_STRING.finditer(answer):
        if not (match["fence"] or match["inline"]):
            continue
        text = answer[start : match.start()]
        if tag is None:
            blocks.append(Block(text, fenced=False, unfinished=False))
        elif tag in wanted:
            blocks.append(Block(_outdent(text, margin), fenced=True, unfinished=False))
        if match["inline"]:
            blocks.append(Block(match["inline"].strip(), fenced=True, unfinished=False))
        # A fence with a tag always opens a block, even where the last was never closed.
        opens = match["fence"] and (tag is None or match["tag"])
        tag = match["tag"].lower() if opens else None
        before = answer[answer.rfind("\n", 0, match.start()) + 1 : match.start()]
        start, margin = match.end(), 0 if before.strip() else len(before)
    if tag is None or tag in wanted:
        rest = _outdent(answer[start:], margin) if tag is not None else answer[start:]
        blocks.append(Block(rest, fenced=tag is not None, unfinished=True))
    return [block for block in blocks if block.text.strip()]


def _outdent(text: str, margin: int) -> str:
    """Remove the indent that a block has from standing in a list item."""
    lines = text.split("\n")
    if margin and all(not line[:margin].strip() for line in lines):
        return "\n".join(line[margin:] for line in lines)
    return text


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


def reachable(
    names: Iterable[str], steps: Iterable[tuple[frozenset[str], frozenset[str]]]
) -> set[str]:
    """`names`, and all that they lead to. A step leads from any of its first set to its second."""
    leads_to: dict[str, list[frozenset[str]]] = {}
    for sources, reached in steps:
        for name in sources:
            leads_to.setdefault(name, []).append(reached)
    found = set(names)
    waiting = list(found)
    while waiting:
        for reached in leads_to.pop(waiting.pop(), []):
            waiting += reached - found
            found |= reached
    return found
