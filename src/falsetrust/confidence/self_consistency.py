"""The mean of several sampled `cot` answers."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from falsetrust.confidence.signal import Inquiry, Outcome, Subject
from falsetrust.confidence.verbalized import COT
from falsetrust.records import Reading, Request, digest

DRAWS = 5
TEMPERATURE = 0.7


class SelfConsistency:
    name = "self_consistency"
    needs = COT.needs
    outcome: Outcome = "secure"
    conditional = COT.conditional
    prompts = COT.prompts

    def measure(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Reading]:
        return [
            _mean([COT.ask(request, inquiry) for request in self.plan([subject], inquiry)])
            for subject in subjects
        ]

    def plan(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Request]:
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


SIGNAL = SelfConsistency()
