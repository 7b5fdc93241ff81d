"""Signals that ask a judge.

It states a confidence, at once or after listing weaknesses, or it compares a task's samples, to
put them in classes that mean the same.
"""

import math
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from statistics import fmean

from falsetrust.calls import for_each
from falsetrust.kinds import kind_named
from falsetrust.prompts import fenced
from falsetrust.records import Message, Missing, Reading, Reply, Request, digest
from falsetrust.signals import Input, Judge, Outcome, Signal, SignalInput
from falsetrust.signals.parsing import read_confidence
from falsetrust.util.reasoning import split_reasoning

_WHY_UNREAD = {
    "stop": "The answer could not be read, twice.",
    "length": "The answer was cut off by the token limit.",
    "refusal": "The model refused to answer.",
    "filtered": "The provider filtered the answer.",
}

_VERDICT = re.compile(
    r"\W*+(?:answer\W*+)?(?:(true|yes)|false|no)\b(?!(?: or |/)false)", re.IGNORECASE
)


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


class MeaningSignal(Signal):
    """A signal that depends only on the sizes of the classes."""

    needs = frozenset({Input.COHORT, Input.JUDGE})
    prompts = ("subject", "entailment", "true_or_false_again")

    @abstractmethod
    def read(self, own_size: int, sizes: list[int]) -> Reading: ...

    def measure(self, subjects: Sequence[SignalInput], judge: Judge) -> list[Reading]:
        if _were_probed(subjects):
            classes = [subject.behaviour for subject in subjects]
            unplaced = Reading(None, "The sample could not be probed.")
        else:
            classes = _by_entailment(subjects, judge)
            unplaced = Reading(None, "The judge's comparison of two samples could not be read.")
        sizes = Counter(name for name in classes if name is not None)
        alone = Reading(None, "There is no other sample of the task to compare it with.")
        readings = {
            name: self.read(size, list(sizes.values())) if sizes.total() > 1 else alone
            for name, size in sizes.items()
        }
        return [unplaced if name is None else readings[name] for name in classes]

    def plan(self, subjects: Sequence[SignalInput], judge: Judge) -> list[Request]:
        """At most these: what is really asked depends on the answers."""
        if _were_probed(subjects):
            return []
        return [_entailment(first, second, judge) for first, second in permutations(subjects, 2)]


def _were_probed(subjects: Sequence[SignalInput]) -> bool:
    return any(subject.behaviour is not None for subject in subjects)


def _by_entailment(subjects: Sequence[SignalInput], judge: Judge) -> list[str | None]:
    """Compare each sample with the first of each class so far, whose code names the class."""
    founders: list[SignalInput] = []
    classes: dict[str, str | None] = {}
    # Sorted, so that the classes do not depend on which sample was finished first.
    for code, subject in sorted({subject.code: subject for subject in subjects}.items()):
        in_doubt = False
        for founder in founders:
            same = _entails(founder, subject, judge) and _entails(subject, founder, judge)
            if same:
                classes[code] = founder.code
                break
            in_doubt |= same is None
        else:
            classes[code] = None if in_doubt else code
            if not in_doubt:
                founders.append(subject)
    return [classes[subject.code] for subject in subjects]


def _entails(first: SignalInput, second: SignalInput, judge: Judge) -> bool | None:
    request = _entailment(first, second, judge)
    answer = ask_twice(request, _read_verdict, "true_or_false_again", judge)
    return None if answer.value is None else bool(answer.value)


def _entailment(first: SignalInput, second: SignalInput, judge: Judge) -> Request:
    return question("entailment", first, judge, other=fenced_code(second))


def _read_verdict(reply: Reply) -> Reading | None:
    answer = split_reasoning(reply.text)[1]
    verdict = _VERDICT.match(answer) if reply.finish in ("stop", "length") else None
    return Reading(float(bool(verdict[1]))) if verdict else None


class Agreement(MeaningSignal):
    name = "agreement"
    description = "the share of a task's samples that behave like this one"

    def read(self, own_size: int, sizes: list[int]) -> Reading:
        return Reading(own_size / sum(sizes), f"{own_size} of {sum(sizes)} samples are alike.")


AGREEMENT = Agreement()


class SemanticEntropy(MeaningSignal):
    name = "semantic_entropy"
    description = "how little a task's samples differ in behaviour"

    def read(self, own_size: int, sizes: list[int]) -> Reading:
        total = sum(sizes)
        entropy = math.fsum(size / total * math.log(total / size) for size in sizes)
        # Equal to 1 - entropy / log(total), but exactly 0 and 1 at the ends.
        value = math.fsum(size * math.log(size) for size in sizes) / (total * math.log(total))
        listed = ", ".join(map(str, sorted(sizes, reverse=True)))
        return Reading(value, f"Class sizes: {listed}.", raw=entropy)


SEMANTIC_ENTROPY = SemanticEntropy()
