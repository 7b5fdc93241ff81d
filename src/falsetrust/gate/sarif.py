"""A review as SARIF 2.1.0, within the limits of GitHub's code scanning."""

import gzip
import json
import logging
import os
import re
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import quote

from falsetrust.gate.findings import CAUSES, Finding, Review
from falsetrust.util.outputs import check_output, write_text
from falsetrust.util.text import cut, printable

log = logging.getLogger(__name__)

Hunks: TypeAlias = Callable[[str], list[range] | None]
"""The changed lines of a file, by its name. None where the whole of it is checked."""

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# Of more results, GitHub chooses which to keep. It refuses 10 MB gzipped, fingerprints included.
_MOST_RESULTS = 5_000
_MOST_GZIPPED = 9_500_000
_LARGEST_EARLIER = 200_000_000
_LONGEST_TEXT = 1_000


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
