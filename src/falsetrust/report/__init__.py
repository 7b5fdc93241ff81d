"""Figures for people: in the terminal, as one offline page, and as files for a paper."""

from falsetrust.report.document import Report
from falsetrust.report.of_runs import report_runs
from falsetrust.report.of_table import score_table

__all__ = ["Report", "report_runs", "score_table"]
