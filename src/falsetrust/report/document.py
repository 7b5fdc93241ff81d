"""A finished report, and writing it: as a page, and as files for a paper."""

import base64
import hashlib
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

import jinja2

from falsetrust.errors import InputError
from falsetrust.report.blocks import Json, Section, Topic
from falsetrust.report.charts import THEME
from falsetrust.report.groups import as_json, flat
from falsetrust.report.paper import is_paper_file, paper_files
from falsetrust.report.wording import typeset
from falsetrust.util.machine import cache_folder
from falsetrust.util.outputs import check_output, write_text
from falsetrust.util.programs import program_output

_ASSETS = Path(__file__).parent / "assets"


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
        figures = flat(*(part.figures for part in self.sections), html=self.html and str(self.html))
        return {key: as_json(value) for key, value in figures.items()}


def page_path(html: Path | str) -> Path:
    path = Path(html)
    check_output(path, "a falsetrust report", _is_page)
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
        files[report.html] = _page(subject, sections)
    for file, text in files.items():
        write_text(file, text)
    return report


def _page(subject: str, sections: Sequence[Section]) -> str:
    """One HTML file that needs no network."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters["kind"] = lambda block: type(block).__name__
    templates.filters["typeset"] = typeset
    templates.filters["anchor"] = lambda title: re.sub(r"\W+", "-", title.lower()).strip("-")
    ours = "\n".join(file.read_text("utf-8") for file in sorted(_ASSETS.glob("*.js")))
    scripts = [_vega_bundle(), ours]
    return templates.get_template("page.html").render(
        subject=subject,
        sections=[section for section in sections if section.blocks],
        style=(_ASSETS / "page.css").read_text("utf-8"),
        theme=THEME,
        scripts=scripts,
        script_hashes=" ".join(map(_policy_hash, scripts)),
        version=version("falsetrust"),
    )


def _is_page(file: Path) -> bool:
    with file.open("rb") as opened:
        head = opened.read(1000)
    return head.lstrip().startswith(b"<!doctype html>") and b"\n<title>falsetrust: " in head


def _policy_hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _vega_bundle() -> str:
    """Bundling takes seconds and 130 MB, so another process does it, once for each version."""
    cached = cache_folder() / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return cached.read_text("utf-8")
    program = "import sys, vl_convert as v; sys.stdout.buffer.write(v.javascript_bundle().encode())"
    bundle = program_output(sys.executable, "-P", "-c", program)
    with suppress(InputError):
        write_text(cached, bundle)
    return bundle
