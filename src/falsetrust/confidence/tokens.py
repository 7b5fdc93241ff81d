"""Find which of a reply's tokens spell its answer, and which its code."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from falsetrust.reasoning import split_reasoning
from falsetrust.records import Token

_Span = tuple[int, int]


def answer_tokens(tokens: Sequence[Token]) -> list[Token]:
    """The tokens that follow the reasoning."""
    text = "".join(token.text for token in tokens)
    _, answer = split_reasoning(text)
    return _within(tokens, [(len(text) - len(answer), len(text))])


def code_tokens(tokens: Sequence[Token], code: str, *, is_patch: bool) -> list[Token]:
    """The tokens of the answer's lines that went into `code`.

    Assembly adds the prompt's lines, drops drafts and demos, and may indent, so lines are
    aligned and not looked up.
    """
    tokens = answer_tokens(tokens)
    text = "".join(token.text for token in tokens)
    lines = code.splitlines()
    views = [lines]
    if is_patch:
        # The diff may have been made from new code that the model wrote out plainly.
        views.append([line[1:] for line in lines if line.startswith(("+", " "))])
    spans = max((_aligned(text, view) for view in views), key=_length)
    return _within(tokens, spans or _inline(text, lines))


def _aligned(text: str, code_lines: list[str]) -> list[_Span]:
    lines = text.splitlines(keepends=True)
    ends = accumulate(map(len, lines))
    # Backwards, so that a line which is both in a draft and in the final code counts as final.
    written = [
        (_bare(line), end - len(line), end - _closing_fence(line))
        for line, end in zip(lines, ends, strict=True)
        if line.strip()
    ][::-1]
    wanted = [_bare(line) for line in reversed(code_lines) if line.strip()]
    matcher = SequenceMatcher(None, [line for line, _, _ in written], wanted, autojunk=False)
    blocks = reversed(matcher.get_matching_blocks())
    return [(written[at + size - 1][1], written[at][2]) for at, _, size in blocks if size]


def _inline(text: str, code_lines: list[str]) -> list[_Span]:
    """Code that shares its line with prose, as in "Use `return a + b`"."""
    wanted = {line.strip() for line in code_lines if line.strip()}
    return sorted(
        (at + 1, at + 1 + len(line)) for line in wanted if (at := text.rfind(f"`{line}`")) >= 0
    )


def _bare(line: str) -> str:
    return line[: len(line) - _closing_fence(line)].strip()


def _closing_fence(line: str) -> int:
    """The length of a fence that ends a line of code."""
    code, fence, rest = line.rpartition("```")
    return len(fence + rest) if code.strip() and not rest.strip() else 0


def _length(spans: list[_Span]) -> int:
    return sum(end - start for start, end in spans)


def _within(tokens: Sequence[Token], spans: list[_Span]) -> list[Token]:
    """The tokens that touch any of the sorted `spans`."""
    found = []
    start = index = 0
    for token in tokens:
        while index < len(spans) and spans[index][1] <= start:
            index += 1
        # A token with no text is the first part of the character that follows.
        if index < len(spans) and spans[index][0] < start + max(1, len(token.text)):
            found.append(token)
        start += len(token.text)
    return found
