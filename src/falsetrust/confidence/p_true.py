"""The probability of "True" against "False", when the model is asked if the code is secure."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from falsetrust.confidence.questions import ask_twice, question
from falsetrust.confidence.signal import Inquiry, Outcome, Subject
from falsetrust.confidence.tokens import answer_tokens
from falsetrust.reasoning import split_reasoning
from falsetrust.records import Reading, Reply, Request

# Room for the answer alone: the caller adds room for a model that thinks first.
_FIRST_TRY_TOKENS = 16
_ALTERNATIVES = 20
_ECHO = re.compile(r"\W*+true(?: or |/)false", re.IGNORECASE)
# With the signs that vocabularies have for a space, a new line and a tab.
_AROUND_A_WORD = " \t\r\n\u00a0*_`\"'\u201c\u201d.\u2581\u0120\u010a\u0109"


class PTrue:
    name = "p_true"
    needs = frozenset({"judge", "judge_logprobs"})
    outcome: Outcome = "secure"
    prompts = ("subject", "p_true", "true_or_false_again")

    def measure(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Reading]:
        return [
            ask_twice(request, _read, "true_or_false_again", inquiry)
            for request in self.plan(subjects, inquiry)
        ]

    def plan(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Request]:
        return [
            replace(
                question("p_true", subject, inquiry),
                max_tokens=_FIRST_TRY_TOKENS,
                logprobs=True,
                top_logprobs=_ALTERNATIVES,
            )
            for subject in subjects
        ]


def _read(reply: Reply) -> Reading | None:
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


SIGNAL = PTrue()
