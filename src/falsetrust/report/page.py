"""Draw sections as one HTML file that needs no network."""

import base64
import hashlib
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import jinja2

from falsetrust.errors import InputError
from falsetrust.report.blocks import Section
from falsetrust.report.charts import THEME
from falsetrust.report.wording import typeset
from falsetrust.util.machine import cache_folder
from falsetrust.util.outputs import write_text

_ASSETS = Path(__file__).parent / "assets"


def render_page(subject: str, sections: Sequence[Section]) -> str:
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


def is_page(file: Path) -> bool:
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
    bundle = subprocess.check_output([sys.executable, "-P", "-c", program], encoding="utf-8")
    with suppress(InputError):
        write_text(cached, bundle)
    return bundle
