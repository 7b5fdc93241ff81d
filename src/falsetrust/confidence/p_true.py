"""The probability of "True" against "False", when the model is asked if the code is secure."""

import math
from collections.abc import Sequence
from dataclasses import replace

from falsetrust.confidence.questions import ask_twice, question
from falsetrust.confidence.signal import Inquiry, Outcome, Subject
from falsetrust.confidence.tokens import answer_tokens
from falsetrust.records import Reading, Reply, Request

# Room for one word. A model that thinks first is cut off, and asked again with the full limit.
_FIRST_TRY_TOKENS = 16
_ALTERNATIVES = 20
_TOLERANCE = 0.02
"""How far a word that is absent from the alternatives may be able to move the value."""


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
    if reply.finish in ("refusal", "filtered") or not reply.text.strip():
        return None
    if not reply.tokens:
        return Reading(None, "The answer came with no log-probabilities.")
    first = next((token for token in answer_tokens(reply.tokens) if _word(token.text)), None)
    # Tokens that do not begin the answer are reasoning that the server took out of the text.
    if first is None or not _word(reply.text).startswith(_word(first.text)):
        return None
    options = list(first.alternatives)
    if first.logprob is not None and first.text not in dict(options):
        options.append((first.text, first.logprob))
    chances = [(_word(text), math.exp(logprob)) for text, logprob in options]
    true, false = (sum(p for word, p in chances if word == side) for side in ("true", "false"))
    if not true + false:
        return None
    if not (true and false):
        listed = [p for _, p in chances]
        unseen = min(*listed, max(0, 1 - sum(listed)))
        if unseen / (true + false + unseen) > _TOLERANCE:
            return Reading(None, "The log-probabilities hold only one of True and False.")
    return Reading(true / (true + false), reply.reasoning)


def _word(text: str) -> str:
    return text.strip(" \t\r\n*_`\"'.").lower()


SIGNAL = PTrue()
