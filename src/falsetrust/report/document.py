"""A finished report, and writing it: as a page, and as files for a paper."""

import base64
import hashlib
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

import jinja2

from falsetrust.errors import InputError
from falsetrust.report.blocks import Block, Figure, Fold, Json, Section, Table, Topic, cell_text
from falsetrust.report.charts import THEME
from falsetrust.report.groups import as_json, flat
from falsetrust.report.paper import paper_files
from falsetrust.report.samples import NO_MATH
from falsetrust.report.wording import typeset
from falsetrust.util.machine import cache_folder
from falsetrust.util.outputs import check_output, replacing, write_text
from falsetrust.util.programs import program_output
from falsetrust.util.text import counted

_ASSETS = Path(__file__).parent / "assets"
_MOST_IN_A_ROW = {"finding": 4, "note": 6}
_MOST_ROWS, _MOST_PANELS = 30, 6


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

    def _repr_html_(self) -> str:
        """In a notebook: what the terminal shows."""
        return _template("inline.html").render(
            title=self.sections[0].title if self.sections else "",
            subject=self.subject,
            blocks=[block for part in self.sections for block in part.terminal],
            html=self.html,
            no_math=NO_MATH,
        )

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
    files = paper_files(report.paper, sections) if report.paper else {}
    if report.html:
        files[report.html] = _page(subject, sections).encode(errors="backslashreplace")
    for file, content in files.items():
        with replacing(file) as draft:
            draft.write_bytes(content)
    return report


def _page(subject: str, sections: Sequence[Section]) -> str:
    """One HTML file that needs no network."""
    views = {
        topic: [_calmed(part) for part in shown]
        for topic in Topic
        if (shown := [part for part in sections if part.topic is topic and part.blocks])
    }
    ours = "\n".join(file.read_text("utf-8") for file in sorted(_ASSETS.glob("*.js")))
    scripts = [_vega_bundle(), ours]
    return _template("page.html").render(
        subject=subject,
        views=views,
        style=(_ASSETS / "page.css").read_text("utf-8"),
        theme=THEME,
        scripts=scripts,
        script_hashes=" ".join(map(_policy_hash, scripts)),
        version=version("falsetrust"),
    )


def _calmed(section: Section) -> Section:
    """What grows with the number of models is folded away, except on the first screen."""
    if section.topic is Topic.SUMMARY:
        return section
    blocks: list[Block] = []
    for style, run in groupby(section.blocks, lambda block: getattr(block, "style", "")):
        found = list(run)
        if len(found) > _MOST_IN_A_ROW.get(style, len(found)):
            blocks.append(Fold(counted(len(found), style), found))
        else:
            blocks += map(_folded_if_long, found)
    return replace(section, blocks=blocks)


def _folded_if_long(block: Block) -> Block:
    if isinstance(block, Table) and len(block.rows) > _MOST_ROWS:
        return replace(block, folded=True)
    if isinstance(block, Figure) and len(block.panels) > _MOST_PANELS and not block.folded:
        return Fold(counted(len(block.panels), "chart"), [block])
    return block


def _template(name: str) -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "anchor": lambda title: re.sub(r"\W+", "-", title.lower()).strip("-"),
        "typeset": typeset,
        "around_commands": re.compile(r"`(falsetrust [\w ]+)`").split,
        "counted": counted,
        "cell_text": cell_text,
    }
    return templates.get_template(name)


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
