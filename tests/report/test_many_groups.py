"""The shortcuts for a table with many groups show what the plain way shows."""

import random

import pytest
from rich.console import Console

from falsetrust import score_table
from falsetrust.report import terminal, terminal_parts


def shown(report, width):
    console = Console(width=width)
    with console.capture() as captured:
        for part in terminal_parts(report.sections):
            console.print(part)
    return [line.rstrip() for line in captured.get().splitlines()]


@pytest.mark.parametrize(("name", "width"), [("g", 80), ("模型", 100), ("a long name " * 5, 100)])
def test_a_brief_report_and_a_long_table_read_the_same(monkeypatch, name, width):
    chance = random.Random(0)
    rows = [
        {"p": chance.random(), "y": chance.random() < 0.5, "by": f"{name}{number % 14}"}
        for number in range(135)
    ]
    plain = shown(score_table(rows, "p", "y", by=["by"]), width)
    monkeypatch.setattr(terminal, "_MANY_ROWS", 5)
    assert shown(score_table(rows, "p", "y", by=["by"], brief=True), width) == plain
