"""Prompts: Jinja templates in `data/prompts`, any of which a user's folder may replace."""

import re
from collections.abc import Mapping
from pathlib import Path

from falsetrust.errors import InputError
from falsetrust.util.machine import DATA
from falsetrust.util.registry import unknown_name

_SUFFIX = ".txt"


class Prompts:
    """The built-in templates by name, with `replacements` in place of some."""

    def __init__(self, replacements: Mapping[str, str] | None = None) -> None:
        # Only now, as `verify` and `audit` use no prompt.
        from jinja2 import StrictUndefined, TemplateError
        from jinja2.sandbox import SandboxedEnvironment

        self.sources = _read_folder(DATA / "prompts")
        for name in replacements or {}:
            if name not in self.sources:
                raise unknown_name("prompt", name, list(self.sources))
        self.sources.update(replacements or {})
        # Sandboxed, because a template may come with someone else's study or gate file.
        jinja = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True)
        self._templates = {}
        for name, source in self.sources.items():
            try:
                self._templates[name] = jinja.from_string(source)
            except TemplateError as error:
                raise _bad_template(name, error) from None

    @classmethod
    def of_run(cls, stored: Mapping[str, str], folder: Path | None) -> "Prompts":
        """Those that a run has used, whatever the built-in ones have become, then the user's."""
        built_in = {file.stem for file in (DATA / "prompts").glob(f"*{_SUFFIX}")}
        kept = {name: text for name, text in stored.items() if name in built_in}
        replacements = _read_folder(folder) if folder else {}
        if folder and not replacements:
            raise InputError(
                f"There is no {_SUFFIX} file in the prompts folder {folder}.",
                f"Copy the ones to change from {DATA / 'prompts'}, keeping their names.",
            )
        return cls(kept | replacements)

    def render(self, name: str, /, **values: object) -> str:
        from jinja2 import TemplateError

        try:
            return self._templates[name].render(values).strip()
        except TemplateError as error:
            raise _bad_template(name, error, f" It may use: {', '.join(values)}.") from None


def fenced(text: str, language: str = "") -> str:
    """`text` in a Markdown fence that is longer than any run of backticks in it."""
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _read_folder(folder: Path) -> dict[str, str]:
    sources = {}
    for file in sorted(folder.glob(f"*{_SUFFIX}")):
        try:
            sources[file.stem] = file.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{file} is not UTF-8 text.", "Save it as UTF-8.") from None
    return sources


def _bad_template(name: str, error: Exception, hint: str = "") -> InputError:
    return InputError(f"The prompt {name!r} is faulty: {error}.", f"Fix its Jinja markup.{hint}")
