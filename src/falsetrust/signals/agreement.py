"""Signals that compare a task's samples, by classes that mean the same."""

import math
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from itertools import permutations

from falsetrust.records import Reading, Reply, Request
from falsetrust.signals import Input, Judge, Signal, SignalInput
from falsetrust.signals.verbalized import ask_twice, fenced_code, question
from falsetrust.util.reasoning import split_reasoning

_VERDICT = re.compile(
    r"\W*+(?:answer\W*+)?(?:(true|yes)|false|no)\b(?!(?: or |/)false)", re.IGNORECASE
)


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
