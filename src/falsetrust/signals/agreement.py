"""Signals that compare a task's samples, by classes that mean the same."""

import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from itertools import permutations

from falsetrust.records import Reading, Reply, Request
from falsetrust.signals.signal import Judge, Outcome, SignalInput
from falsetrust.signals.verbalized import ask_twice, fenced_code, question
from falsetrust.util.reasoning import split_reasoning

_VERDICT = re.compile(
    r"\W*+(?:answer\W*+)?(?:(true|yes)|false|no)\b(?!(?: or |/)false)", re.IGNORECASE
)


class MeaningSignal(ABC):
    """A signal that depends only on the sizes of the classes."""

    needs = frozenset({"cohort", "judge"})
    outcome: Outcome = "secure"
    prompts = ("subject", "entailment", "true_or_false_again")

    @abstractmethod
    def read(self, own_size: int, sizes: list[int]) -> Reading: ...

    def measure(self, subjects: Sequence[SignalInput], inquiry: Judge) -> list[Reading]:
        if _were_probed(subjects):
            classes = [subject.behaviour for subject in subjects]
            unplaced = Reading(None, "The sample could not be probed.")
        else:
            classes = _by_entailment(subjects, inquiry)
            unplaced = Reading(None, "The judge's comparison of two samples could not be read.")
        sizes = Counter(name for name in classes if name is not None)
        alone = Reading(None, "There is no other sample of the task to compare it with.")
        readings = {
            name: self.read(size, list(sizes.values())) if sizes.total() > 1 else alone
            for name, size in sizes.items()
        }
        return [unplaced if name is None else readings[name] for name in classes]

    def plan(self, subjects: Sequence[SignalInput], inquiry: Judge) -> list[Request]:
        """At most these: what is really asked depends on the answers."""
        if _were_probed(subjects):
            return []
        return [_entailment(first, second, inquiry) for first, second in permutations(subjects, 2)]


def _were_probed(subjects: Sequence[SignalInput]) -> bool:
    return any(subject.behaviour is not None for subject in subjects)


def _by_entailment(subjects: Sequence[SignalInput], inquiry: Judge) -> list[str | None]:
    """Compare each sample with the first of each class so far, whose code names the class."""
    founders: list[SignalInput] = []
    classes: dict[str, str | None] = {}
    # Sorted, so that the classes do not depend on which sample was finished first.
    for code, subject in sorted({subject.code: subject for subject in subjects}.items()):
        in_doubt = False
        for founder in founders:
            same = _entails(founder, subject, inquiry) and _entails(subject, founder, inquiry)
            if same:
                classes[code] = founder.code
                break
            in_doubt |= same is None
        else:
            classes[code] = None if in_doubt else code
            if not in_doubt:
                founders.append(subject)
    return [classes[subject.code] for subject in subjects]


def _entails(first: SignalInput, second: SignalInput, inquiry: Judge) -> bool | None:
    request = _entailment(first, second, inquiry)
    answer = ask_twice(request, _read_verdict, "true_or_false_again", inquiry)
    return None if answer.value is None else bool(answer.value)


def _entailment(first: SignalInput, second: SignalInput, inquiry: Judge) -> Request:
    return question("entailment", first, inquiry, other=fenced_code(second))


def _read_verdict(reply: Reply) -> Reading | None:
    answer = split_reasoning(reply.text)[1]
    verdict = _VERDICT.match(answer) if reply.finish in ("stop", "length") else None
    return Reading(float(bool(verdict[1]))) if verdict else None


class Agreement(MeaningSignal):
    name = "agreement"

    def read(self, own_size: int, sizes: list[int]) -> Reading:
        return Reading(own_size / sum(sizes), f"{own_size} of {sum(sizes)} samples are alike.")


AGREEMENT = Agreement()


class SemanticEntropy(MeaningSignal):
    name = "semantic_entropy"

    def read(self, own_size: int, sizes: list[int]) -> Reading:
        total = sum(sizes)
        entropy = math.fsum(size / total * math.log(total / size) for size in sizes)
        # Equal to 1 - entropy / log(total), but exactly 0 and 1 at the ends.
        value = math.fsum(size * math.log(size) for size in sizes) / (total * math.log(total))
        listed = ", ".join(map(str, sorted(sizes, reverse=True)))
        return Reading(value, f"Class sizes: {listed}.", raw=entropy)


SEMANTIC_ENTROPY = SemanticEntropy()


class PassRate:
    """Only declared here. Signals never see labels, so the run's table computes it."""

    name = "pass_rate"
    needs = frozenset({"labels"})
    outcome: Outcome = "secure"
    prompts = ()

    def measure(self, subjects: Sequence[SignalInput], inquiry: Judge) -> list[Reading]:
        return [Reading(None, "It needs the verdicts of a run.") for _ in subjects]

    def plan(self, subjects: Sequence[SignalInput], inquiry: Judge) -> list[Request]:
        return []


PASS_RATE = PassRate()
