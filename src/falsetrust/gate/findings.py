"""What a check found, and what that does and does not promise: in words, JSON and SARIF.

The SARIF is version 2.1.0, within the limits of GitHub's code scanning.
"""

import gzip
import json
import logging
import os
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, TypeAlias
from urllib.parse import quote

from falsetrust.gate.file import Gate
from falsetrust.util.outputs import check_output, write_text
from falsetrust.util.text import cut, printable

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

log = logging.getLogger(__name__)

Hunks: TypeAlias = Callable[[str], list[range] | None]
"""The changed lines of a file, by its name. None where the whole of it is checked."""

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# Of more results, GitHub chooses which to keep. It refuses 10 MB gzipped, fingerprints included.
_MOST_RESULTS = 5_000
_MOST_GZIPPED = 9_500_000
_LARGEST_EARLIER = 200_000_000
_LONGEST_TEXT = 1_000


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


def check_sarif_output(file: Path) -> None:
    check_output(file, "a SARIF file that falsetrust wrote", _is_ours)


def write_sarif(review: Review, file: Path, hunks: Hunks) -> None:
    """One result for each place to review. GitHub would show an accepted one as an alert too."""
    referred, hunks = review.referred, cache(hunks)
    results = [_result(finding, hunks(finding.path)) for finding in referred[:_MOST_RESULTS]]
    while True:
        text = json.dumps(_document(review, results), indent=2) + "\n"
        if (size := len(gzip.compress(text.encode(), compresslevel=6))) <= _MOST_GZIPPED:
            break
        results = results[: len(results) * _MOST_GZIPPED // size]
    check_sarif_output(file)
    write_text(file, text)
    if len(results) < len(referred):
        kept = f"{len(results):,} of the {len(referred):,} places to review"
        log.warning("The SARIF holds the first %s, to stay within GitHub's limits.", kept)


def _is_ours(file: Path) -> bool:
    match file.stat().st_size <= _LARGEST_EARLIER and json.loads(file.read_bytes()):
        case {"runs": [{"tool": {"driver": {"name": "falsetrust"}}}]}:
            return True
    return False


def _document(review: Review, results: list[dict[str, Any]]) -> dict[str, Any]:
    rules = [
        {
            "id": cause,
            "name": cause.title().replace("-", ""),
            "shortDescription": {"text": text},
            "fullDescription": {"text": f"{text}. A person must review it."},
            "help": {
                "text": f"This asks for a review, and is no proof of a flaw. {review.promise}"
            },
            "defaultConfiguration": {"level": "warning"},
        }
        for cause, text in CAUSES.items()
    ]
    run = {
        "tool": {
            "driver": {"name": "falsetrust", "version": version("falsetrust"), "rules": rules}
        },
        "results": results,
        "properties": {key: value for key, value in review.as_json().items() if key != "findings"},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, hunks: list[range] | None) -> dict[str, Any]:
    first, last = _region(finding, hunks)
    subject = finding.function or "this"
    if finding.function and (first, last) != (finding.line, finding.end_line):
        subject += f", which starts at line {finding.line}"
    words = [f"Review {subject}.", finding.why]
    if finding.probability is not None:
        words.append(f"Its calibrated probability is {finding.probability:.3f}.")
    words += [f"The model says: {reason}" for reason in finding.reasons]
    uri = quote(os.fsencode(finding.path))
    place = {
        "artifactLocation": {"uri": f"file://{uri}" if uri.startswith("/") else uri},
        "region": {"startLine": first, "endLine": last},
    }
    return {
        "ruleId": finding.cause,
        "level": "warning",
        "message": {"text": " ".join(map(_plain, words))},
        "locations": [{"physicalLocation": place}],
        "properties": {"function": finding.function, "probability": finding.probability},
    }


def _region(finding: Finding, hunks: list[range] | None) -> tuple[int, int]:
    """A pull request shows an alert only if every line of it is in the diff.

    So it is the changed line nearest to the finding: its own, or one that it may depend on.
    """
    if not hunks:
        return finding.line, finding.end_line

    def nearest(hunk: range) -> tuple[int, bool, int]:
        line = max(min(finding.line, hunk.stop - 1), hunk.start, 1)
        return max(finding.line - line, line - finding.end_line, 0), not hunk, line

    _, _, line = min(map(nearest, hunks))
    return line, line


def _plain(text: str) -> str:
    """Even plain SARIF text has links in brackets and placeholders in braces, and viewers
    may render it as Markdown."""
    line = cut(printable(" ".join(text.split())), _LONGEST_TEXT)
    line = re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", line))
    return re.sub(r"<(?=[A-Za-z/!?])", "< ", line)
