"""What each repair experiment did with each first-round sample."""

import json
from collections.abc import Iterable
from enum import StrEnum
from typing import Literal

import polars as pl

from falsetrust.store.reader import RunReader
from falsetrust.store.writer import RunWriter

Choice = Literal["repair", "keep", "skip"]
"""A sample that is kept counts, unchanged, in the figures before and after. A skipped one not."""


class Reason(StrEnum):
    """Why a sample was kept or skipped. A strategy may give a reason of its own."""

    TOO_FEW_TASKS = "there are too few tasks to fit a calibrator on some and repair the others"
    NO_SIGNAL = "the run has no confidence in security to choose samples by"
    FITTED_ON = "the calibrator was fitted on the task"
    NO_CONFIDENCE = "the confidence is missing"
    CONFIDENT = "the calibrated confidence is at or above the threshold"


History = tuple[list[str], str]
"""The ids of the samples that were tried in turn, and of the one that was kept."""

_COLUMNS = ("sample_id", "choice", "reason", "rounds", "result_id", "control_rounds", "control_id")


def put_choices(
    run: RunWriter, experiment: str, choices: Iterable[tuple[str, Choice, str]]
) -> None:
    """Record, for each sample's id, what is to be done with it and why."""
    with run.at_once():
        for choice in choices:
            run.query(
                """INSERT INTO attempts (experiment, sample_id, choice, reason) VALUES (?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET choice = excluded.choice, reason = excluded.reason""",
                [experiment, *choice],
            )


def put_histories(
    run: RunWriter, experiment: str, sample_id: str, repair: History, control: History
) -> None:
    """Both at once, so that a repair is never counted without its control."""
    trails = [json.dumps(repair[0]), repair[1], json.dumps(control[0]), control[1]]
    with run.at_once():
        run.query(
            """UPDATE attempts SET rounds = ?, result_id = ?, control_rounds = ?, control_id = ?
               WHERE experiment = ? AND sample_id = ?""",
            [*trails, experiment, sample_id],
        )


def attempt_table(run: RunReader, experiment: str) -> pl.DataFrame:
    """One row per sample. Its trails are null until both are finished."""
    rows = run.query(
        f"SELECT {', '.join(_COLUMNS)} FROM attempts WHERE experiment = ? ORDER BY sample_id",
        [experiment],
    )
    table = pl.DataFrame(list(map(tuple, rows)), dict.fromkeys(_COLUMNS, pl.String), orient="row")
    return table.with_columns(
        pl.col("rounds", "control_rounds").str.json_decode(pl.List(pl.String))
    )
