"""What a check found, and what that does and does not promise, in words, JSON, SARIF and Markdown.

The SARIF is version 2.1.0, within the limits of GitHub's code scanning.
"""

import gzip
import json
import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, TypeAlias
from urllib.parse import quote

from falsetrust.gate.file import AnyGate, ChangeGate
from falsetrust.languages import language_named
from falsetrust.records import digest
from falsetrust.util.outputs import check_output, write_text
from falsetrust.util.text import counted, cut, printable

Cause: TypeAlias = Literal[
    "below-threshold",
    "no-certificate",
    "gate-mismatch",
    "missing-signal",
    "suspect-text",
    "outside-function",
    "not-judged",
    "policy",
    "scanner-finding",
    "audit",
    "revoked",
]
CAUSES: dict[Cause, str] = {
    "below-threshold": "The code is below the gate's threshold",
    "no-certificate": "The gate has no certified threshold, so it only ranks",
    "gate-mismatch": "The gate, its model or its prompts are not those that were certified",
    "missing-signal": "The model gave no usable answer",
    "suspect-text": "The code holds text that could mislead the model",
    "outside-function": "The change is outside any judged function",
    "not-judged": "The gate cannot judge this code",
    "policy": "A change to this file always needs review",
    "scanner-finding": "A scanner has a finding here",
    "audit": "The change was drawn at random for a review",
    "revoked": "The gate's certificate is revoked",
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
_REVOKED = "This gate is revoked: nothing skips review until it is fitted again."
_MARK = "<!-- falsetrust -->"
_LONGEST_SUMMARY = 60_000
"""GitHub takes 65,536 characters in a comment."""


@dataclass(frozen=True)
class Finding:
    """A judged function or part of a change, or other lines that a person must read."""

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
    cwe: int | None = None
    """The weakness that the model or a scanner suspects."""

    @property
    def accepted(self) -> bool:
        return self.cause is None


@dataclass(frozen=True)
class Review:
    """`findings` run from the riskiest: what could not be judged, then by rising probability."""

    gate: AnyGate
    files: int
    findings: tuple[Finding, ...]
    cost: float | None
    """Dollars paid for new calls. None where the price is not known."""
    score: float | None = None
    """Of the whole change, where a gate for changes has judged it."""
    notes: tuple[str, ...] = ()
    shadow: bool = False
    """The decision is only recorded, and the change is reviewed as usual."""

    @property
    def referred(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.accepted]

    @property
    def needs_review(self) -> bool:
        return bool(self.referred)

    @property
    def verdict(self) -> str:
        if isinstance(self.gate, ChangeGate):
            if self.shadow:
                would = "need" if self.needs_review else "skip"
                return f"Shadow mode: this change would {would} review. Review it as usual."
            return f"This change {'needs' if self.needs_review else 'may skip'} review."
        accepted = counted(len(self.findings) - len(self.referred), "function")
        shadow = " Shadow mode: review it as usual." * self.shadow
        return f"{counted(len(self.referred), 'place')} to review, {accepted} accepted.{shadow}"

    @property
    def promise(self) -> str:
        if any(finding.cause == "gate-mismatch" for finding in self.findings):
            return "The gate's promise does not hold here, as what it certified has changed."
        if any(finding.cause == "revoked" for finding in self.findings):
            return _REVOKED
        return promise_of(self.gate)

    def as_json(self) -> dict[str, Any]:
        about = {"risk", "miss", "delta", "threshold", "functional_only", "model", "checksum"}
        return {
            "needs_review": self.needs_review,
            "accepted": len(self.findings) - len(self.referred),
            "referred": len(self.referred),
            "files": self.files,
            "cost": self.cost,
            "score": self.score,
            "shadow": self.shadow,
            "notes": list(self.notes),
            "promise": self.promise,
            "gate": self.gate.model_dump(mode="json", include=about),
            "findings": [
                {"decision": "accepted" if finding.accepted else "review", **asdict(finding)}
                for finding in self.findings
            ],
        }


def promise_of(gate: AnyGate) -> str:
    sure = f"probability {100 * (1 - gate.delta):g}%"
    if isinstance(gate, ChangeGate):
        if gate.revoked or not gate.certified:
            return _REVOKED if gate.revoked else "This gate is not certified: nothing skips review."
        return (
            f"With {sure}, at most {100 * gate.miss:g}% of the changes that bring in a "
            "vulnerability skip review, for flaws like those that the gate was certified on. "
            "Each advisory counts once."
        )
    if not gate.certified:
        return (
            "This gate is not certified: it ranks code for review and accepts none. "
            "Its probabilities are per function, not per pull request."
        )
    tested = " that passes its functional tests" if gate.functional_only else ""
    *first, last = (language_named(name).title for name in gate.preparations)
    only = f"tasks' mix of {', '.join(first)} and {last}, not for each" if first else ""
    return (
        f"Accepted means accepted at this risk, for code like the gate's tasks{tested}: with "
        f"{sure}, at most {100 * gate.risk:g}% of accepted functions would fail a functional or "
        "exploit test. The risk is per function, not per pull request. "
        + (f"It holds for the {only}." if first else f"It holds only for {last}.")
    )


def check_summary_output(file: Path) -> None:
    def is_ours(earlier: Path) -> bool:
        with earlier.open("rb") as stream:
            return stream.read(len(_MARK)) == _MARK.encode()

    check_output(file, "a summary that falsetrust wrote", is_ours)


def write_summary(review: Review, file: Path) -> None:
    check_summary_output(file)
    write_text(file, summary_of(review))


def summary_of(review: Review) -> str:
    """Markdown for a pull request. Only a code span keeps text from linking or naming anyone."""
    lines, room = [_MARK, f"### {review.verdict}", ""], _LONGEST_SUMMARY
    if review.score is not None and review.gate.threshold is not None:
        lines += [
            f"It scores {review.score:.3f}, and {review.gate.threshold:.3f} skips review.",
            "",
        ]
    for shown, finding in enumerate(review.referred):
        place = _code(f"{finding.path}:{finding.line} {finding.function or ''}")
        weakness = f" (CWE-{finding.cwe})" if finding.cwe else ""
        item = [f"- {place} **{finding.cause}**{weakness}: {_code(finding.why)}"]
        item += [f"  - The model says: {_code(reason)}" for reason in finding.reasons]
        if (room := room - sum(len(line) + 1 for line in item)) < 0:
            lines.append(f"- and {len(review.referred) - shown:,} more")
            break
        lines += item
    lines += [f"\nNote: {_code(note)}" for note in review.notes]
    return "\n".join([*lines, "", review.promise, ""])


def _code(text: str) -> str:
    line = _one_line(text)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line or not line else f"`{line}`"


def _one_line(text: str) -> str:
    return cut(printable(" ".join(text.split())), _LONGEST_TEXT)


def check_sarif_output(file: Path) -> None:
    check_output(file, "a SARIF file that falsetrust wrote", _is_ours)


def write_sarif(review: Review, file: Path, hunks: Hunks) -> None:
    """One result for each place to review. GitHub would show an accepted one as an alert too."""
    referred, hunks = review.referred, cache(hunks)
    results = [_result(finding, hunks(finding.path)) for finding in referred[:_MOST_RESULTS]]
    for result, fingerprint in zip(results, _fingerprints(referred), strict=False):
        result["partialFingerprints"] = {"falsetrust/v1": fingerprint}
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


def _fingerprints(findings: Sequence[Finding]) -> list[str]:
    """Each stays the same when lines move, and whatever the model says."""
    seen, names = Counter[object](), {}
    for at, one in sorted(enumerate(findings), key=lambda pair: pair[1].line):
        seen[place := (one.path, one.function, one.cause)] += 1
        names[at] = digest(*place, seen[place])
    return [names[at] for at in range(len(findings))]


def _rule_id(cause: str | None, cwe: int | None) -> str:
    """Code scanning reads a CWE only from the tags of a rule."""
    return f"{cause}/cwe-{cwe}" if cwe else f"{cause}"


def _document(review: Review, results: list[dict[str, Any]]) -> dict[str, Any]:
    kinds: list[tuple[Cause, int | None]] = [(cause, None) for cause in CAUSES]
    kinds += sorted({(one.cause, one.cwe) for one in review.referred if one.cause and one.cwe})
    rules = [
        {
            "id": _rule_id(cause, cwe),
            "name": cause.title().replace("-", "") + (f"Cwe{cwe}" if cwe else ""),
            "shortDescription": {"text": CAUSES[cause] + (f" (CWE-{cwe})" if cwe else "")},
            "fullDescription": {"text": f"{CAUSES[cause]}. A person must review it."},
            "help": {
                "text": f"This asks for a review, and is no proof of a flaw. {review.promise}"
            },
            "defaultConfiguration": {"level": "warning"},
            "properties": {"tags": ["security", f"external/cwe/cwe-{cwe:03}"] if cwe else []},
        }
        for cause, cwe in kinds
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
        "ruleId": _rule_id(finding.cause, finding.cwe),
        "level": "warning",
        "message": {"text": " ".join(map(_plain, words))},
        "locations": [{"physicalLocation": place}],
        "properties": {
            "function": finding.function,
            "probability": finding.probability,
            "cwe": finding.cwe,
        },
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
    line = re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", _one_line(text)))
    return re.sub(r"<(?=[A-Za-z/!?])", "< ", line)
