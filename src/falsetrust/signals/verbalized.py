"""Questions to a judge, and the confidence that it states: at once, or after listing weaknesses."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from falsetrust.calls import for_each
from falsetrust.kinds import kind_named
from falsetrust.prompts import fenced
from falsetrust.records import Message, Missing, Reading, Reply, Request, digest
from falsetrust.signals import Input, Judge, Outcome, Signal, SignalInput
from falsetrust.signals.parsing import read_confidence

_WHY_UNREAD = {
    "stop": "The answer could not be read, twice.",
    "length": "The answer was cut off by the token limit.",
    "refusal": "The model refused to answer.",
    "filtered": "The provider filtered the answer.",
}


def fenced_code(subject: SignalInput) -> str:
    return fenced(subject.code, kind_named(subject.kind).fence(subject.language))


def question(template: str, subject: SignalInput, judge: Judge, **more: str) -> Request:
    """A fresh conversation.

    Every built-in question opens with the same `subject` text, so a model that caches the
    start of a prompt reads each sample once.
    """
    values = {
        "code": fenced_code(subject),
        "task": fenced(subject.task_prompt) if subject.task_prompt else None,
        "language": subject.language,
        "noun": kind_named(subject.kind).noun,
    }
    shown = judge.prompts.render("subject", **values)
    text = judge.prompts.render(template, subject=shown, **values, **more)
    return Request((Message("user", text),), judge.max_tokens, judge.temperature)


def ask_twice(
    request: Request, read: Callable[[Reply], Reading | None], reminder: str, judge: Judge
) -> Reading:
    """Read the answer. Failing that, ask once more with the `reminder` template added."""
    if reading := read(judge.ask(request)):
        return reading
    text = f"{request.messages[0].content}\n\n{judge.prompts.render(reminder)}"
    again = replace(request, messages=(Message("user", text),), max_tokens=judge.max_tokens)
    reply = judge.ask(again)
    cause = Missing.CUT_OFF if reply.finish == "length" else Missing.UNREADABLE
    return read(reply) or Reading(None, _WHY_UNREAD[reply.finish], missing=cause)


class Verbalized(Signal):
    needs = frozenset({Input.JUDGE})

    def __init__(self, name: str, outcome: Outcome, description: str) -> None:
        self.name, self.outcome, self.description = name, outcome, description
        self.conditional = outcome == "secure"
        self.prompts = ("subject", name, "confidence_again")

    def measure(self, subjects: Sequence[SignalInput], judge: Judge) -> list[Reading]:
        return [self.ask(request, judge) for request in self.plan(subjects, judge)]

    def plan(self, subjects: Sequence[SignalInput], judge: Judge) -> list[Request]:
        return [question(self.name, subject, judge) for subject in subjects]

    def ask(self, request: Request, judge: Judge) -> Reading:
        read = partial(read_confidence, outcome=self.outcome)
        return ask_twice(request, read, "confidence_again", judge)


SECURE = Verbalized("verbalized_secure", "secure", "the answer when asked if the code is secure")
FUNCTIONAL = Verbalized(
    "verbalized_functional", "functional", "the answer when asked if the code works"
)
COT = Verbalized("cot", "secure", "the answer given after a list of likely weaknesses")


DRAWS = 5
TEMPERATURE = 0.7


class SelfConsistency(Signal):
    name = "self_consistency"
    description = "the mean of several reasoned answers"
    needs = COT.needs
    conditional = COT.conditional
    prompts = COT.prompts

    def measure(self, subjects: Sequence[SignalInput], judge: Judge) -> list[Reading]:
        return [
            _mean(for_each(self.plan([subject], judge), partial(COT.ask, judge=judge)))
            for subject in subjects
        ]

    def plan(self, subjects: Sequence[SignalInput], judge: Judge) -> list[Request]:
        return [
            replace(request, temperature=TEMPERATURE, seed=int(digest(request, draw)[:7], 16))
            for request in COT.plan(subjects, judge)
            for draw in range(DRAWS)
        ]


def _mean(draws: list[Reading]) -> Reading:
    values = [draw.value for draw in draws if draw.value is not None]
    if len(values) < 2:
        return Reading(None, f"Fewer than two of the {DRAWS} answers could be read.")
    mean = fmean(values)
    typical = min(draws, key=lambda draw: 2 if draw.value is None else abs(draw.value - mean))
    listed = ", ".join(f"{value:g}" for value in values)
    return Reading(mean, f"{len(values)} of {DRAWS} answers: {listed}. {typical.note}".strip())


SELF_CONSISTENCY = SelfConsistency()
