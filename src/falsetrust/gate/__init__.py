"""Fit a review gate on a run, and judge a user's files with it."""

from falsetrust.gate.checking import check_code
from falsetrust.gate.file import Gate, load_gate
from falsetrust.gate.findings import Finding, Review, promise_of
from falsetrust.gate.fitting import fit_gate
from falsetrust.gate.selection import revision_to_check

__all__ = [
    "Finding",
    "Gate",
    "Review",
    "check_code",
    "fit_gate",
    "load_gate",
    "promise_of",
    "revision_to_check",
]
