"""A finished report, and the forms it can be written in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from falsetrust.errors import InputError
from falsetrust.report.blocks import Json, Section
from falsetrust.report.files import write_whole
from falsetrust.report.page import render_page
from falsetrust.report.paper import paper_files


@dataclass(frozen=True, repr=False)
class Report:
    subject: str
    sections: Sequence[Section]
    html: Path | None = None
    """Where the page was written."""
    paper: Path | None = None
    """The folder of tables and figures, if they were written."""

    def __repr__(self) -> str:
        return f"<Report on {self.subject}>"

    def as_json(self) -> Json:
        figures = {key: value for section in self.sections for key, value in section.json.items()}
        return figures | {"html": self.html and str(self.html)}


def page_path(html: Path | str) -> Path:
    """A slip of the hand must not put the page in place of a table or a run."""
    path = Path(html)
    if path.suffix.lower() not in (".html", ".htm") and path.exists():
        raise InputError(
            f"{path} exists, and is not an HTML file.", "Give a name that ends in .html."
        )
    return path


def publish(
    subject: str, sections: Sequence[Section], html: Path | None, paper: Path | str | None
) -> Report:
    report = Report(subject, sections, html, Path(paper) if paper else None)
    if report.html:
        write_whole(report.html, render_page(subject, sections))
    if report.paper:
        for name, text in paper_files(sections):
            write_whole(report.paper / name, text)
    return report
