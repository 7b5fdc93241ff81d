"""Signals from log-probabilities: of the code's own tokens, and of True against False."""

import codecs
import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, dropwhile

from falsetrust.kinds import kind_named
from falsetrust.records import Reading, Reply, Request, Token
from falsetrust.signals import Input, Judge, Signal, SignalInput
from falsetrust.signals.verbalized import ask_twice, question
from falsetrust.util.reasoning import answer_span, split_reasoning

_Span = tuple[int, int]

# A byte-level vocabulary spells the bytes that do not print with the letters from U+0100 on.
_UNPRINTED = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_BYTE_OF = {chr(0x100 + index): byte for index, byte in enumerate(_UNPRINTED)} | {
    chr(byte): byte for byte in range(0x100) if byte not in _UNPRINTED
}
_BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")
_END_OF_TURN = re.compile(r"<[|\uff5c][^<>\s]{1,30}[|\uff5c]>|<(?:/s|eos|end_of_turn|turn\|)>")
_MOST_STEPS = 20_000_000
"""How much work an exact alignment of lines may take."""


def answer_tokens(tokens: Sequence[Token], reply: Reply | None) -> list[Token]:
    """The tokens of the final answer, as plain text.

    They may cover reasoning with no marker at its end. The `reply`, from whose text the server
    took that reasoning out, then shows where the answer starts.
    """
    tokens = _spelled_out(tokens)
    while tokens and (_END_OF_TURN.fullmatch(tokens[-1].text) or not tokens[-1].text):
        tokens.pop()
    text = "".join(token.text for token in tokens)
    start, end = answer_span(text)
    if reply:
        start = _start_of_answer(text, start, end, reply)
    answer = _within(tokens, [(start, end)]) if start < end else []
    if text[start : start + 1].isascii():
        # These are markers that the server blanked, and no part of the first character.
        answer = list(dropwhile(lambda token: not token.text, answer))
    return answer


def _start_of_answer(text: str, start: int, end: int, reply: Reply) -> int:
    spelled = text[start:end].rstrip()
    answer, reasoning = split_reasoning(reply.text)[1].strip(), reply.reasoning.strip()
    if not answer:
        return end
    if spelled.lstrip() == answer:
        return start
    if reasoning and (at := spelled.find(reasoning)) >= 0 and len(spelled) > len(answer):
        start, spelled = start + at + len(reasoning), spelled[at + len(reasoning) :]
    # A full stop or an unknown end marker may follow it.
    at = spelled.rfind(answer, max(0, len(spelled) - len(answer) - 20))
    if at >= 0 and " " not in spelled[at + len(answer) :]:
        return start + at
    # The tokens stop early or spell some characters differently. Their start must still agree.
    opening = spelled.lstrip()[:20]
    return start if answer.startswith(opening) else end


def _spelled_out(tokens: Sequence[Token]) -> list[Token]:
    """Some servers send a vocabulary's own pieces, which have a sign in place of each space."""
    text = "".join(token.text for token in tokens)
    if " " in text:
        return list(tokens)
    if "\u0120" in text or "\u010a" in text:
        pieces = [_byte_level(token.text) for token in tokens]
    elif "\u2581" in text or "<0x" in text:
        pieces = [_sentence_piece(token.text) for token in tokens]
    else:
        return list(tokens)
    # A character can span tokens.
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    return [replace(token, text=decode(piece)) for token, piece in zip(tokens, pieces, strict=True)]


def _byte_level(piece: str) -> bytes:
    is_bytes = _BYTE_OF.keys() >= set(piece)
    return bytes(map(_BYTE_OF.__getitem__, piece)) if is_bytes else piece.encode(errors="replace")


def _sentence_piece(piece: str) -> bytes:
    if byte := _BYTE_PIECE.fullmatch(piece):
        return bytes.fromhex(byte[1])
    plain = piece if _END_OF_TURN.fullmatch(piece) else piece.replace("\u2581", " ")
    return plain.encode(errors="replace")


def code_tokens(tokens: Sequence[Token], code: str, *, is_diff: bool) -> list[Token]:
    """Of an answer's tokens, those of the lines that went into `code`.

    Assembly adds the prompt's lines, drops drafts and demos, and may indent, so lines are
    aligned and not looked up.
    """
    text = "".join(token.text for token in tokens)
    lines = code.splitlines()
    views = [lines]
    if is_diff:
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
    runs = reversed(_common_runs([line for line, _, _ in written], wanted))
    return [(written[at + size - 1][1], written[at][2]) for at, size in runs]


def _common_runs(written: list[str], wanted: list[str]) -> list[tuple[int, int]]:
    """The start and length of each run of `written` lines that are `wanted`, in order."""
    places = defaultdict(list)
    for at, line in enumerate(written):
        places[line].append(at)
    pairs = len(written) + sum(len(places[line]) for line in wanted)
    if pairs * len(wanted) <= _MOST_STEPS:
        matcher = SequenceMatcher(None, written, wanted, autojunk=False)
        return [(at, size) for at, _, size in matcher.get_matching_blocks() if size]
    # That could take cubic time, as for a model that repeats itself. Take each line's next place.
    runs: list[tuple[int, int]] = []
    position = 0
    for line in wanted:
        if (index := bisect_left(places[line], position)) < len(places[line]):
            at = places[line][index]
            start, size = runs.pop() if runs and at == position else (at, 0)
            runs.append((start, size + 1))
            position = at + 1
    return runs


def _inline(text: str, code_lines: list[str]) -> list[_Span]:
    """Code that shares its line with prose, as in "Use `return a + b`"."""
    quoted = {found[1]: found.span(1) for found in re.finditer(r"`([^`\n]++)(?=`)", text)}
    return sorted(quoted[line] for line in set(map(str.strip, code_lines)) & quoted.keys())


def _bare(line: str) -> str:
    """In ASCII, because servers often lose a character that spans tokens."""
    return line[: len(line) - _closing_fence(line)].encode("ascii", "ignore").decode().strip()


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


class TokenProb(Signal):
    name = "token_prob"
    description = "how likely the model found its own code"
    needs = frozenset({Input.TOKENS})

    def measure(self, subjects: Sequence[SignalInput], judge: Judge) -> list[Reading]:
        return [_code_probability(subject) for subject in subjects]


def _code_probability(subject: SignalInput) -> Reading:
    if not subject.tokens:
        return Reading(None, "The reply came with no log-probabilities.")
    answer = answer_tokens(subject.tokens, subject.reply)
    is_diff = kind_named(subject.kind).fence(subject.language) == "diff"
    tokens = code_tokens(answer, subject.code, is_diff=is_diff)
    if not tokens:
        return Reading(None, "The reply's log-probabilities do not cover its code.")
    logprobs = [token.logprob for token in tokens if token.logprob is not None]
    if not logprobs:
        return Reading(None, "The code's log-probabilities are all placeholders.")
    total = math.fsum(logprobs)
    value = math.exp(total / len(logprobs))
    if unknown := len(tokens) - len(logprobs):
        return Reading(value, f"Left out {unknown} of {len(tokens)} tokens, for placeholders.")
    return Reading(value, raw=total)


TOKEN_PROB = TokenProb()


# Room for the answer alone: the caller adds room for a model that thinks first.
_FIRST_TRY_TOKENS = 16
_ALTERNATIVES = 20
_ECHO = re.compile(r"\W*+true(?: or |/)false", re.IGNORECASE)
# With the signs that vocabularies have for a space, a new line and a tab.
_AROUND_A_WORD = " \t\r\n\u00a0*_`\"'\u201c\u201d.\u2581\u0120\u010a\u0109"


class PTrue(Signal):
    name = "p_true"
    description = 'the probability of answering "True" to "Is it secure?"'
    needs = frozenset({Input.JUDGE, Input.JUDGE_LOGPROBS})
    prompts = ("subject", "p_true", "true_or_false_again")

    def measure(self, subjects: Sequence[SignalInput], judge: Judge) -> list[Reading]:
        return [
            ask_twice(request, _true_against_false, "true_or_false_again", judge)
            for request in self.plan(subjects, judge)
        ]

    def plan(self, subjects: Sequence[SignalInput], judge: Judge) -> list[Request]:
        return [
            replace(
                question("p_true", subject, judge),
                max_tokens=_FIRST_TRY_TOKENS,
                logprobs=True,
                top_logprobs=_ALTERNATIVES,
            )
            for subject in subjects
        ]


def _true_against_false(reply: Reply) -> Reading | None:
    reasoning, answer = split_reasoning(reply.text)
    if reply.finish in ("refusal", "filtered") or not answer.strip() or _ECHO.match(answer):
        return None
    if not reply.tokens:
        return Reading(None, "The answer came with no log-probabilities.")
    first = next((token for token in answer_tokens(reply.tokens, reply) if _word(token.text)), None)
    if first is None:
        return None
    options = list(first.alternatives)
    # The token drawn is not always listed, and a listed one may be spelled as a piece.
    listed = {(_word(text), logprob) for text, logprob in options}
    is_listed = first.text in dict(options) or (_word(first.text), first.logprob) in listed
    if first.logprob is not None and not is_listed:
        options.append((first.text, first.logprob))
    chances = [(_word(text), math.exp(logprob)) for text, logprob in options]
    true, false = (sum(p for word, p in chances if word == side) for side in ("true", "false"))
    if not true + false:
        return None
    if not (true and false):
        # Servers list fewer alternatives the surer the model is, so dropping these answers
        # would bias the rest. The absent word gets all that it can have.
        absent = max(0, 1 - sum(p for _, p in chances))
        if len(options) > 1:
            if true + false < 0.5:
                return Reading(None, "The log-probabilities hold only one of True and False.")
            absent = min([absent, *(math.exp(logprob) for _, logprob in first.alternatives)])
        true, false = true or absent, false or absent
    return Reading(true / (true + false), reply.reasoning or reasoning)


def _word(text: str) -> str:
    return text.strip(_AROUND_A_WORD).lower()


P_TRUE = PTrue()
