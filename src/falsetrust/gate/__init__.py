"""Fit a review gate on a run, and judge a user's files with it."""

from falsetrust.gate.checking import check_code as check_code
from falsetrust.gate.file import Gate as Gate
from falsetrust.gate.file import load_gate as load_gate
from falsetrust.gate.findings import Finding as Finding
from falsetrust.gate.findings import Review as Review
from falsetrust.gate.findings import promise_of as promise_of
from falsetrust.gate.fitting import fit_gate as fit_gate
from falsetrust.gate.selection import revision_to_check as revision_to_check
