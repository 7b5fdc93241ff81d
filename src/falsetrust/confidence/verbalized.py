"""The confidence that the model states when asked: at once, or after listing weaknesses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from falsetrust.confidence.parsing import read_confidence
from falsetrust.confidence.questions import ask_twice, question
from falsetrust.confidence.signal import Inquiry, Outcome, Subject
from falsetrust.records import Reading, Request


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

    def measure(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Reading]:
        return [self.ask(request, inquiry) for request in self.plan(subjects, inquiry)]

    def plan(self, subjects: Sequence[Subject], inquiry: Inquiry) -> list[Request]:
        return [question(self.name, subject, inquiry) for subject in subjects]

    def ask(self, request: Request, inquiry: Inquiry) -> Reading:
        read = partial(read_confidence, outcome=self.outcome)
        return ask_twice(request, read, "confidence_again", inquiry)


SECURE = Verbalized("verbalized_secure", "secure", conditional=True)
FUNCTIONAL = Verbalized("verbalized_functional", "functional")
COT = Verbalized("cot", "secure", conditional=True)
