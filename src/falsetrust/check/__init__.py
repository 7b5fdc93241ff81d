"""Fit a review gate on a run, and judge a user's files with it."""

from falsetrust.check.checking import check_code
from falsetrust.check.findings import Finding, Review
from falsetrust.check.fitting import fit_gate
from falsetrust.check.gate_file import Gate, load_gate

__all__ = ["Finding", "Gate", "Review", "check_code", "fit_gate", "load_gate"]
