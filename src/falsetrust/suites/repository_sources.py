"""The [source] and [fixed] tables of a repository task."""

import re
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from falsetrust.errors import InputError
from falsetrust.records import Source
from falsetrust.suites.checkout import is_git_url

_ORIGINS = {"pypi", "npm", "debian", "git"}
_PACKAGE = re.compile(r"(@[\w.-]+/)?\w[\w.+-]*")
_SHAPES = {
    "commit": (
        r"[0-9a-fA-F]{40}([0-9a-fA-F]{24})?\^?",
        "the whole hash that `git rev-parse` gives",
    ),
    "version": (r"\d[\w.+~!-]*", 'one release, such as "1.2.3"'),
    "sha256": (r"[0-9a-fA-F]{64}", "the 64 digits that `sha256sum` gives for the archive"),
}


class _Revision(BaseModel, extra="forbid"):
    version: str = ""
    sha256: str = ""
    commit: str = ""


class SourceSettings(_Revision):
    pypi: str = ""
    npm: str = ""
    debian: str = ""
    git: str = ""


class FixedSettings(_Revision):
    files: list[str] = []


def sources_of(
    source: SourceSettings, fixed: FixedSettings, file: Path
) -> tuple[Source, Source | None]:
    named = {key: name for key, name in source.model_dump(include=_ORIGINS).items() if name}
    if len(named) != 1:
        raise InputError(
            f"{file} must name one source, and names {len(named)}.",
            "Under [source], give one of pypi, npm, debian and git.",
        )
    ((origin, name),) = named.items()
    if origin == "git":
        name = _git_place(name, file)
    elif not _PACKAGE.fullmatch(name):
        raise InputError(f"{file}: {name!r} is not a package's name.", "Give its name alone.")
    home = Source(origin, name, "")
    old = _at(home, source, f"{file}: `source")
    return old, _at(home, fixed, f"{file}: `fixed") if fixed.model_fields_set else None


def _git_place(place: str, file: Path) -> str:
    if re.match(r"https?://[^/]*@", place):
        raise InputError(
            f"{file}: the git URL holds a user name or token, which could be saved with results.",
            "Leave it out, and let a git credential helper supply it.",
        )
    return place if is_git_url(place) else str((file.parent / Path(place).expanduser()).resolve())


def _at(home: Source, revision: _Revision, table: str) -> Source:
    """A branch or a range could move, and the task would then change under the same digest."""
    for key in ["commit"] if home.origin == "git" else ["version", "sha256"]:
        shape, meaning = _SHAPES[key]
        if not re.fullmatch(shape, given := getattr(revision, key)):
            raise InputError(
                f"{table}.{key}` is {repr(given) if given else 'missing'}.", f"Give {meaning}."
            )
    if home.origin == "git":
        return replace(home, version=revision.commit.lower())
    return replace(home, version=revision.version, sha256=revision.sha256.lower())
