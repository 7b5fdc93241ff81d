# TEMPORARY
from falsetrust.calls import resumable as resumable
from falsetrust.runs import run_study as run_study
