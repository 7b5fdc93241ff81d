"""A review as SARIF 2.1.0, within the limits of GitHub's code scanning."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from falsetrust import __version__
from falsetrust.check.findings import CAUSES, Finding, Review
from falsetrust.report.files import write_whole
from falsetrust.report.wording import cut
from falsetrust.text import printable

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MOST_RESULTS = 25_000
_LONGEST_TEXT = 1_000


def write_sarif(review: Review, file: Path) -> None:
    write_whole(file, json.dumps(as_sarif(review), indent=2) + "\n")


def as_sarif(review: Review) -> dict[str, Any]:
    """One result for each place to review. GitHub would show an accepted one as an alert too."""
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
        "tool": {"driver": {"name": "falsetrust", "version": __version__, "rules": rules}},
        "results": [_result(finding) for finding in review.referred[:_MOST_RESULTS]],
        "properties": {key: value for key, value in review.as_json().items() if key != "findings"},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding) -> dict[str, Any]:
    words = [f"Review {finding.function or 'this'}.", finding.why]
    if finding.probability is not None:
        words.append(f"Its calibrated probability is {finding.probability:.3f}.")
    words += [f"The model says: {reason}" for reason in finding.reasons]
    uri = quote(os.fsencode(finding.path))
    place = {
        "artifactLocation": {"uri": f"file://{uri}" if uri.startswith("/") else uri},
        "region": {"startLine": finding.line, "endLine": finding.end_line},
    }
    return {
        "ruleId": finding.cause,
        "level": "warning",
        "message": {"text": " ".join(map(_plain, words))},
        "locations": [{"physicalLocation": place}],
        "properties": {"function": finding.function, "probability": finding.probability},
    }


def _plain(text: str) -> str:
    """Even plain SARIF text has links in brackets and placeholders in braces, and viewers
    may render it as Markdown."""
    line = cut(printable(" ".join(text.split())), _LONGEST_TEXT)
    line = re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", line))
    return re.sub(r"<(?=[A-Za-z/!?])", "< ", line)
