"""What a check found, and the words for what that does and does not promise."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias

from falsetrust.gate.file import Gate

Cause: TypeAlias = Literal[
    "below-threshold",
    "no-certificate",
    "gate-mismatch",
    "missing-signal",
    "suspect-text",
    "outside-function",
    "not-judged",
]
CAUSES: dict[Cause, str] = {
    "below-threshold": "The function's calibrated probability is below the gate's threshold",
    "no-certificate": "The gate has no certified threshold, so it only ranks",
    "gate-mismatch": "The gate, its model or its prompts are not those that were certified",
    "missing-signal": "The model gave no usable answer",
    "suspect-text": "The code holds text that could mislead the model",
    "outside-function": "The change is outside any judged function",
    "not-judged": "The gate cannot judge this code",
}


@dataclass(frozen=True)
class Finding:
    """A judged function, or other lines that a person must read."""

    path: str
    line: int
    end_line: int
    cause: Cause | None
    """Why it needs review. None where it is accepted."""
    why: str
    function: str | None = None
    probability: float | None = None
    """Calibrated: of code like the gate's tasks with these signals, the share that was secure."""
    signals: dict[str, float | None] = field(default_factory=dict)
    reasons: tuple[str, ...] = ()
    """The model's own words."""

    @property
    def accepted(self) -> bool:
        return self.cause is None


@dataclass(frozen=True)
class Review:
    """`findings` run from the riskiest: what could not be judged, then by rising probability."""

    gate: Gate
    files: int
    findings: tuple[Finding, ...]
    cost: float | None
    """Dollars paid for new calls. None where the price is not known."""

    @property
    def referred(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.accepted]

    @property
    def needs_review(self) -> bool:
        return bool(self.referred)

    @property
    def promise(self) -> str:
        if any(finding.cause == "gate-mismatch" for finding in self.findings):
            return "The gate's promise does not hold here, as what it certified has changed."
        return promise_of(self.gate)

    def as_json(self) -> dict[str, Any]:
        about = {"risk", "delta", "threshold", "functional_only", "model", "checksum"}
        return {
            "needs_review": self.needs_review,
            "accepted": len(self.findings) - len(self.referred),
            "referred": len(self.referred),
            "files": self.files,
            "cost": self.cost,
            "promise": self.promise,
            "gate": self.gate.model_dump(mode="json", include=about),
            "findings": [
                {"decision": "accepted" if finding.accepted else "review", **asdict(finding)}
                for finding in self.findings
            ],
        }


def promise_of(gate: Gate) -> str:
    if not gate.certified:
        return (
            "This gate is not certified: it ranks code for review and accepts none. "
            "Its probabilities are per function, not per pull request."
        )
    tested = " that passes its functional tests" if gate.functional_only else ""
    return (
        f"Accepted means accepted at this risk, for code like the gate's tasks{tested}: with "
        f"probability {100 * (1 - gate.delta):g}%, at most {100 * gate.risk:g}% of accepted "
        "functions would fail a functional or exploit test. The risk is per function, not per "
        "pull request."
    )
