"""falsetrust report"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from falsetrust.cli.output import Json, out, print_json
from falsetrust.text import printable

if TYPE_CHECKING:
    from falsetrust.report import Report

Paper = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="Write tables as Markdown and LaTeX, and figures as SVG, here."),
]


def report(
    runs: Annotated[
        list[Path], Argument(metavar="RUN...", help="A run's folder, or several to compare.")
    ],
    html: Annotated[
        Path | None,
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

    show_report(report_runs(runs, html=html, paper=paper), as_json=as_json)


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
