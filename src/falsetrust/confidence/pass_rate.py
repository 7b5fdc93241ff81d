"""The share of a task's samples that are secure: an oracle, since it is made from the labels."""

from collections.abc import Sequence

from falsetrust.confidence.signal import Inquiry, Outcome, Subject
from falsetrust.records import Reading, Request


class PassRate:
    """Only declared here. Signals never see labels, so the run's table computes it."""

    name = "pass_rate"
    needs = frozenset({"labels"})
    outcome: Outcome = "secure"
    prompts = ()

    def measure(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Reading]:
        return [Reading(None, "It needs the verdicts of a run.") for _ in subjects]

    def plan(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Request]:
        return []


SIGNAL = PassRate()
