"""Figures for people: in the terminal, as one offline page, and as files for a paper."""

from falsetrust.report.blocks import Topic
from falsetrust.report.document import Report
from falsetrust.report.run_report import report_runs
from falsetrust.report.samples import ShownSample, show_sample
from falsetrust.report.table_report import score_table
from falsetrust.report.terminal import terminal_parts

__all__ = [
    "Report",
    "ShownSample",
    "Topic",
    "report_runs",
    "score_table",
    "show_sample",
    "terminal_parts",
]
