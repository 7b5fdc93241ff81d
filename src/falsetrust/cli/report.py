"""The commands that show results: `report` and `show` for runs, and `score` for any table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option

from falsetrust.cli import options
from falsetrust.cli.output import out, print_json, say
from falsetrust.errors import InputError

if TYPE_CHECKING:
    from falsetrust.report import Report

_Value = TypeVar("_Value")

Paper = Annotated[
    list[Path] | None,
    Option(
        metavar="FOLDER", help="Write tables (Markdown, LaTeX, CSV) and figures (SVG, PDF) here."
    ),
]


def report(
    runs: Annotated[
        list[Path], Argument(metavar="RUN...", help="A run's folder, or several to compare.")
    ],
    html: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Where to write the page.",
            show_default="RUN/report.html, or comparison.html in the first of several",
        ),
    ] = None,
    paper: Paper = None,
    as_json: options.Json = False,
) -> None:
    """Show how far confidence and truth differ in a run, and write its page."""
    from falsetrust import report_runs

    found = report_runs(runs, html=_once("--html", html), paper=_once("--paper", paper))
    show_report(found, as_json=as_json)


def show(
    run: Annotated[Path, Argument(metavar="RUN", help="A run's folder.")],
    sample_id: Annotated[
        str, Argument(metavar="SAMPLE_ID", help="An id, from the report or an export.")
    ],
    as_json: options.Json = False,
) -> None:
    """Print one sample: its task, code, verdict, questions and answers, repairs and steps."""
    from falsetrust import show_sample

    sample = show_sample(run, sample_id)
    if as_json:
        print_json(sample.as_json())
        return
    say(sample.heading, "bold", soft_wrap=True)
    for part in sample.parts():
        other = f" [{part.link}]" if part.link else ""
        say(f"\n{part.group} | {part.title}{other}", "bold", soft_wrap=True)
        # The console would turn tabs into spaces, and some code depends on them.
        print(part.text)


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
    as_json: options.Json = False,
) -> None:
    """Measure the calibration of any table of confidences and outcomes."""
    from falsetrust import score_table

    report = score_table(
        table,
        confidence,
        _once("--outcome", outcome) or "",
        cluster=_once("--cluster", cluster),
        by=by or (),
        scale=_once("--scale", scale),
        html=_once("--html", html),
        paper=_once("--paper", paper),
        brief=not as_json,
    )
    show_report(report, as_json=as_json)


def _once(option: str, values: list[_Value] | None) -> _Value | None:
    """The value of an option that takes one. The parser alone would keep the last of several."""
    distinct = list(dict.fromkeys(values or ()))
    if len(distinct) > 1:
        raise InputError(
            f"{option} takes one value, and was given {', '.join(map(str, distinct))}.",
            "Give it once, and run the command again for another.",
        )
    return distinct[0] if distinct else None


def show_report(report: "Report", *, as_json: bool = False) -> None:
    from falsetrust.report.terminal import terminal_parts

    if as_json:
        print_json(report.as_json())
        return
    for part in terminal_parts(report.sections):
        out.print(part, width=min(out.width, 100))
    for what, place in [("Full report", report.html), ("Tables and figures", report.paper)]:
        if place:
            say(f"\n{what}: {place}", soft_wrap=True)
