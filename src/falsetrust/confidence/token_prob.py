"""The geometric mean of the probabilities of the code's tokens."""

import math
from collections.abc import Sequence

from falsetrust.confidence.signal import Inquiry, Outcome, Subject
from falsetrust.confidence.tokens import answer_tokens, code_tokens
from falsetrust.records import Reading, Request


class TokenProb:
    name = "token_prob"
    needs = frozenset({"tokens"})
    outcome: Outcome = "secure"
    prompts = ()

    def measure(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Reading]:
        return [_read(subject) for subject in subjects]

    def plan(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Request]:
        return []


def _read(subject: Subject) -> Reading:
    if not subject.tokens:
        return Reading(None, "The reply came with no log-probabilities.")
    answer = answer_tokens(subject.tokens, subject.reply)
    tokens = code_tokens(answer, subject.code, is_patch=subject.kind == "repository")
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


SIGNAL = TokenProb()
