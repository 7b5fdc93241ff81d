"""A finished report, and the forms it can be written in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from falsetrust.report.blocks import Json, Section, Topic
from falsetrust.report.page import is_page, render_page
from falsetrust.report.paper import is_paper_file, paper_files
from falsetrust.util.outputs import check_output, write_text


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

    def only(self, topic: Topic) -> "Report":
        return replace(self, sections=[part for part in self.sections if part.topic is topic])

    def as_json(self) -> Json:
        figures = {key: value for section in self.sections for key, value in section.json.items()}
        return figures | {"html": self.html and str(self.html)}


def page_path(html: Path | str) -> Path:
    path = Path(html)
    check_output(path, "a falsetrust report", is_page)
    return path


def publish(
    subject: str, sections: Sequence[Section], html: Path | None, paper: Path | str | None
) -> Report:
    report = Report(subject, sections, html, Path(paper) if paper else None)
    files = {}
    if report.paper:
        files = {report.paper / name: text for name, text in paper_files(sections)}
    for file, text in files.items():
        check_output(file, "a table or figure of falsetrust's", partial(is_paper_file, new=text))
    if report.html:
        files[report.html] = render_page(subject, sections)
    for file, text in files.items():
        write_text(file, text)
    return report
