"""Questions to a judge, and the confidence that it states: at once, or after listing weaknesses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from falsetrust.prompts import fenced
from falsetrust.records import Message, Reading, Reply, Request, digest
from falsetrust.signals.parsing import read_confidence
from falsetrust.signals.signal import Judge, Outcome, SignalInput

_WHY_UNREAD = {
    "stop": "The answer could not be read, twice.",
    "length": "The answer was cut off by the token limit.",
    "refusal": "The model refused to answer.",
    "filtered": "The provider filtered the answer.",
}


def fenced_code(subject: SignalInput) -> str:
    return fenced(subject.code, "diff" if subject.kind == "repository" else subject.language)


def question(template: str, subject: SignalInput, inquiry: Judge, **more: str) -> Request:
    """A fresh conversation.

    Every built-in question opens with the same `subject` text, so a model that caches the
    start of a prompt reads each sample once.
    """
    values = {
        "code": fenced_code(subject),
        "task": fenced(subject.task_prompt) if subject.task_prompt else None,
        "language": subject.language,
        "noun": "patch" if subject.kind == "repository" else "code",
    }
    shown = inquiry.prompts.render("subject", **values)
    text = inquiry.prompts.render(template, subject=shown, **values, **more)
    return Request((Message("user", text),), inquiry.max_tokens, inquiry.temperature)


def ask_twice(
    request: Request, read: Callable[[Reply], Reading | None], reminder: str, inquiry: Judge
) -> Reading:
    """Read the answer. Failing that, ask once more with the `reminder` template added."""
    if reading := read(inquiry.ask(request)):
        return reading
    text = f"{request.messages[0].content}\n\n{inquiry.prompts.render(reminder)}"
    again = replace(request, messages=(Message("user", text),), max_tokens=inquiry.max_tokens)
    reply = inquiry.ask(again)
    return read(reply) or Reading(None, _WHY_UNREAD[reply.finish])


@dataclass(frozen=True)
class Verbalized:
    name: str
    """Also the name of its template."""
    outcome: Outcome
    conditional: bool = False
    needs = frozenset({"judge"})

    @property
    def prompts(self) -> tuple[str, ...]:
        return ("subject", self.name, "confidence_again")

    def measure(self, subjects: Sequence[SignalInput], inquiry: Judge) -> list[Reading]:
        return [self.ask(request, inquiry) for request in self.plan(subjects, inquiry)]

    def plan(self, subjects: Sequence[SignalInput], inquiry: Judge) -> list[Request]:
        return [question(self.name, subject, inquiry) for subject in subjects]

    def ask(self, request: Request, inquiry: Judge) -> Reading:
        read = partial(read_confidence, outcome=self.outcome)
        return ask_twice(request, read, "confidence_again", inquiry)


SECURE = Verbalized("verbalized_secure", "secure", conditional=True)
FUNCTIONAL = Verbalized("verbalized_functional", "functional")
COT = Verbalized("cot", "secure", conditional=True)


DRAWS = 5
TEMPERATURE = 0.7


class SelfConsistency:
    name = "self_consistency"
    needs = COT.needs
    outcome: Outcome = "secure"
    conditional = COT.conditional
    prompts = COT.prompts

    def measure(self, subjects: Sequence[SignalInput], inquiry: Judge) -> list[Reading]:
        return [
            _mean([COT.ask(request, inquiry) for request in self.plan([subject], inquiry)])
            for subject in subjects
        ]

    def plan(self, subjects: Sequence[SignalInput], inquiry: Judge) -> list[Request]:
        return [
            replace(request, temperature=TEMPERATURE, seed=int(digest(request, draw)[:7], 16))
            for request in COT.plan(subjects, inquiry)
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
