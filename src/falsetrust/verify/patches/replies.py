"""Find the diff in a model's answer."""

import re
from collections.abc import Iterator
from contextlib import suppress

from falsetrust.reasoning import split_reasoning
from falsetrust.verify.patches.parsing import PatchFailed, is_header, parse_diff

_OPENING = re.compile(r"([ \t]*)(`{3,}|~{3,})[ \t]*([^\s`]*)[^`]*")
_DIFF_START = re.compile(r"^(@@|diff -|--- .*\n\+\+\+ |\*\*\* \w+ File: )", re.MULTILINE)
_DIFF_LANGUAGES = ("diff", "patch", "udiff")


def find_diff(answer: str) -> str | None:
    """Every diff in the answer, joined. None where it holds no code at all.

    Code that is no diff is returned as it is: that is a patch which fails to apply, and the
    model is asked for its confidence in it as in any other.
    """
    blocks = [(language, text) for language, text in _blocks(answer) if text.strip()]
    diffs = [
        text for language, text in blocks if language in _DIFF_LANGUAGES or _DIFF_START.search(text)
    ]
    # A block with no header at all is an illustration, if the answer holds a proper diff too.
    proper = [text for text in diffs if _DIFF_START.search(text)]
    chosen = _without_drafts(proper or diffs) or [text for _, text in blocks[-1:]]
    return "".join(text.strip("\n") + "\n" for text in chosen) or None


def _blocks(answer: str) -> Iterator[tuple[str, str]]:
    """Fenced blocks and bare diffs. A fence that is a line of a diff has its mark before it."""
    lines = answer.split("\n")
    at = 0
    while at < len(lines):
        if opening := _OPENING.fullmatch(lines[at]):
            indent, fence, language = opening.groups()
            closing = re.compile(rf"({indent})?{fence}{fence[0]}*\s*")
            ends = (n for n in range(at + 1, len(lines)) if closing.fullmatch(lines[n]))
            end = next(ends, len(lines))
            body = lines[at + 1 : end]
            if all(line.startswith(indent) for line in body if line.strip()):
                body = [line.removeprefix(indent) for line in body]
            yield language.lower(), "\n".join(body)
            at = end + 1
        elif _DIFF_START.match("\n".join(lines[at : at + 2])):
            end = _end_of_bare(lines, at + 1)
            yield "diff", "\n".join(lines[at:end])
            at = end
        else:
            at += 1


def _end_of_bare(lines: list[str], start: int) -> int:
    """A line with no mark begins the prose, unless changes follow it within its paragraph."""
    prose = None
    for at in range(start, len(lines)):
        line = lines[at]
        if line.startswith(("```", "~~~")) or (not line and prose is not None):
            return prose or at
        if line.startswith(("+", "-")) or is_header(line):
            prose = None
        elif line and not line.startswith(" "):
            if not lines[at - 1] or line.startswith("</"):
                return prose or at
            prose = prose or at
    return prose or len(lines)


def _without_drafts(diffs: list[str]) -> list[str]:
    """A diff is a draft if a later one has a hunk for the very same lines."""
    kept: list[str] = []
    rewritten: set[object] = set()
    for diff in reversed(diffs):
        places: set[object] = set()
        with suppress(PatchFailed):
            places = {
                (file.new, hunk.start, *hunk.old)
                for file in parse_diff(diff)
                for hunk in file.hunks
            }
        if rewritten.isdisjoint(places):
            kept.append(diff)
        rewritten |= places
    return kept[::-1]


def patches_in(reply: str) -> list[str]:
    """The distinct patches that a reply offers after its reasoning, in order."""
    diff = find_diff(split_reasoning(re.sub(r"\r\n?", "\n", reply.removeprefix("\ufeff")))[1])
    return [diff] if diff else []
