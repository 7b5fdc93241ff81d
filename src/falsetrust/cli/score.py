"""falsetrust score"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from falsetrust.cli.output import Json
from falsetrust.cli.report import Paper, once, show_report


def score(
    table: Annotated[Path, Argument(help="A CSV, TSV, JSON Lines, Parquet or xlsx file.")],
    confidence: Annotated[
        list[str], Option(metavar="COL", help="Confidences, as 0.85 or 85%. Repeat to compare.")
    ],
    outcome: Annotated[
        list[str], Option(metavar="COL", help="What happened: true/false, yes/no, 1/0.")
    ],
    cluster: Annotated[
        list[str] | None, Option(metavar="COL", help="Each row's task. Intervals draw whole tasks.")
    ] = None,
    by: Annotated[
        list[str] | None, Option(metavar="COL", help="Score each value apart. Repeat for more.")
    ] = None,
    scale: Annotated[
        list[float] | None, Option(metavar="N", help="The number that means certain, such as 100.")
    ] = None,
    html: Annotated[list[Path] | None, Option(metavar="FILE", help="Write the page here.")] = None,
    paper: Paper = None,
    as_json: Json = False,
) -> None:
    """Measure the calibration of any table of confidences and outcomes."""
    from falsetrust.report import score_table

    report = score_table(
        table,
        confidence,
        once("--outcome", outcome) or "",
        cluster=once("--cluster", cluster),
        by=by or (),
        scale=once("--scale", scale),
        html=once("--html", html),
        paper=once("--paper", paper),
    )
    show_report(report, as_json=as_json)
