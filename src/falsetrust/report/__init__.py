"""Figures for people: in the terminal, as one offline page, and as files for a paper."""

from falsetrust.report.blocks import Topic as Topic
from falsetrust.report.document import Report as Report
from falsetrust.report.run_report import current_report as current_report
from falsetrust.report.run_report import report_runs as report_runs
from falsetrust.report.samples import ShownSample as ShownSample
from falsetrust.report.samples import show_sample as show_sample
from falsetrust.report.table_report import score_table as score_table
from falsetrust.report.terminal import terminal_parts as terminal_parts
