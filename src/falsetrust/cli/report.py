"""falsetrust report"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option

from falsetrust.cli.output import Json, out, print_json
from falsetrust.errors import InputError
from falsetrust.util.text import printable

if TYPE_CHECKING:
    from falsetrust.report import Report

_Value = TypeVar("_Value")

Paper = Annotated[
    list[Path] | None,
    Option(metavar="FOLDER", help="Write tables as Markdown and LaTeX, and figures as SVG, here."),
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
    as_json: Json = False,
) -> None:
    """Show how far confidence and truth differ in a run, and write its page."""
    from falsetrust.report import report_runs

    found = report_runs(runs, html=once("--html", html), paper=once("--paper", paper))
    show_report(found, as_json=as_json)


def once(option: str, values: list[_Value] | None) -> _Value | None:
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
            out.print(f"\n{what}: {printable(place)}", soft_wrap=True)
