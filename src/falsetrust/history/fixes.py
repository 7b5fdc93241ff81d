"""A project's security fixes, from a list of commits or from OSV advisories."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from falsetrust.errors import InputError
from falsetrust.history.repository import Repository
from falsetrust.tables.changes import COMMIT_URL, HASH, linked
from falsetrust.tables.files import load_table
from falsetrust.tables.layout import Wanted, fold, json_objects, reading

_ADVISORIES = (".json", ".jsonl", ".yaml", ".yml")
_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
# The first of these that holds commits is the column of fixes.
_COLUMNS = (
    *("fix commit", "fix commits", "fixing commit", "fixed by", "fixed in", "fixed", "fix"),
    *("fixes", "commit", "commits", "commit id", "commit hash", "sha", "hash", "commit url", "url"),
)
_ID = re.compile(r"\b(?:(?:CVE|PYSEC|GO|RUSTSEC|OSV)-\d{4}-\d+|GHSA(?:-\w{4}){3})\b", re.IGNORECASE)
_BARE = re.compile(rf"(?<![\w./=-]){HASH}(?![\w-]|\.\w)", re.IGNORECASE)
_URL = re.compile(
    r"""(?:https?://|\b[\w-]{1,63}\.(?:com|org)/)(?:[^\s"'`<>|,;()\[\]]|;(?=\w+=))+"""
)
_PROJECT = re.compile(r"([\w.-]+?)(?:\.git)?(?:/-)?(?:/(?:pull|commits?|\+)(?:[/?].*)?|/?)$")
# Every value stays text, so that a hash such as 1234e56 is no number.
_YAML = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass
class Flaw:
    """One vulnerability, under all of its names."""

    ids: list[str]
    fixes: list[str]
    introduced: list[str] = field(default_factory=list)


@dataclass
class Fixes:
    flaws: list[Flaw] = field(default_factory=list)
    missing: list[dict[str, str]] = field(default_factory=list)
    """Each `commit` that the repository lacks, with the `source` that names it."""
    without_commit: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    other_projects: int = 0


@dataclass
class _Entry:
    """An advisory, or a line of a list. Each commit comes with its project's name, if known."""

    source: str
    ids: list[str]
    fixes: dict[str, str] = field(default_factory=dict)
    mentioned: dict[str, str] = field(default_factory=dict)
    introduced: dict[str, str] = field(default_factory=dict)
    projects: set[str] = field(default_factory=set)
    withdrawn: bool = False
    listed: bool = False


def read_fixes(path: Path, repository: Repository) -> Fixes:
    entries = list(_entries(path))
    if not entries:
        raise InputError(f"{path} names no fixes.", "Give commits, one a line, or OSV advisories.")
    whole = repository.resolve(
        name for e in entries for name in (*e.fixes, *e.mentioned, *e.introduced)
    )
    ours = {_project(url) for url in repository.remotes.split()[1::2]}
    ours.add(_project(repository.path.name))
    for entry in entries:
        # Among thousands of advisories, a short hash may match by chance.
        named = [name for name in entry.fixes or entry.mentioned if name in whole]
        if any(len(name) >= 12 for name in named):
            ours |= {(entry.fixes | entry.mentioned)[name] for name in named}
            ours |= entry.projects if len(entry.projects) == 1 else set()
    alone = len(frozenset().union(*(entry.projects for entry in entries))) <= 1
    found, flaws = Fixes(), []
    for entry in entries:
        named = list(entry.fixes or entry.mentioned)
        projects = entry.fixes | entry.mentioned
        is_ours = entry.listed or bool(entry.projects & ours)
        own = [name for name in named if projects[name] in ours or (is_ours and not projects[name])]
        present = [n for n in named if n in whole and (n in own or len(n) >= 12 or alone)]
        if not (present or own or is_ours or alone):
            found.other_projects += 1
        elif entry.withdrawn:
            found.withdrawn.append(entry.source)
        else:
            expected = named if entry.listed or (alone and not present) else own
            absent = [name for name in expected if name not in whole]
            found.missing += [{"commit": name, "source": entry.source} for name in absent]
            if not (present or absent):
                found.without_commit.append(entry.source)
            introduced = [whole[name] for name in entry.introduced if name in whole]
            flaws.append(Flaw(entry.ids, [whole[name] for name in present], introduced))
    found.flaws = _merged(flaws)
    traced = {name for flaw in found.flaws for name in flaw.ids}
    found.without_commit = [source for source in found.without_commit if source not in traced]
    return found


def _merged(flaws: list[Flaw]) -> list[Flaw]:
    """Aliases are symmetric and transitive, and two entries with one fix are blamed alike."""
    groups = defaultdict(list)
    for flaw, leader in zip(flaws, linked(f.ids + f.fixes for f in flaws), strict=True):
        groups[leader].append(flaw)
    merged = [
        Flaw(
            sorted({name for flaw in group for name in flaw.ids}),
            sorted({name for flaw in group for name in flaw.fixes}),
            sorted({name for flaw in group for name in flaw.introduced}),
        )
        for group in groups.values()
    ]
    return sorted((flaw for flaw in merged if flaw.fixes), key=lambda flaw: flaw.fixes)


def _entries(path: Path) -> Iterator[_Entry]:
    with reading(path):
        if path.is_dir():
            for file in sorted(path.rglob("*")):
                hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
                if file.suffix.lower() in _ADVISORIES and file.is_file() and not hidden:
                    yield from (_advisory(file, r) for r in _records(file) if _is_advisory(r))
        elif path.suffix.lower() in _ADVISORIES:
            for number, record in enumerate(_records(path), 1):
                if _is_advisory(record):
                    yield _advisory(path, record)
                else:
                    cells = record if isinstance(record, dict) else {"commit": record}
                    yield _row(f"{path}, entry {number}", cells)
        elif path.suffix.lower() in _TABLES and (rows := _table(path)):
            yield from rows
        else:
            for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
                if "\0" in line:
                    raise UnicodeError
                if line.strip(" \t,;") and not _is_comment(line):
                    entry = _listed(f"{path}, line {number}", line, line)
                    # Only an advisory's name says that the commits of a line fix one flaw.
                    apart = [replace(entry, fixes={fix: ""}) for fix in entry.fixes]
                    yield from apart if apart and not entry.ids else [entry]


def _records(path: Path) -> list[Any]:
    if path.suffix.lower() == ".jsonl":
        return [record for _, record in json_objects(path)]
    with reading(path):
        text = path.read_text("utf-8-sig")
    try:
        is_json = path.suffix.lower() == ".json"
        documents = [json.loads(text)] if is_json else list(yaml.load_all(text, _YAML))
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        reason = " ".join(str(error).split())[:300]
        raise InputError(f"{path} cannot be parsed: {reason}.", "Fix or remove it.") from None
    records = []
    for document in filter(None, documents):
        # OSV's API answers with {"vulns": [...]}.
        inner = document.get("vulns", document) if isinstance(document, dict) else document
        records += inner if isinstance(inner, list) else [inner]
    return records


def _is_advisory(record: object) -> bool:
    marks = {"modified", "affected", "references", "withdrawn"}
    return isinstance(record, dict) and "id" in record and not marks.isdisjoint(record)


def _advisory(path: Path, record: dict[str, Any]) -> _Entry:
    def each(parent: dict[str, Any], key: str, kind: type = dict) -> list[Any]:
        values = [] if _is_null(parent.get(key)) else parent[key]
        if not isinstance(values, list) or not all(isinstance(value, kind) for value in values):
            raise InputError(
                f"{path}: `{key}` of advisory {name[:60]} is not as the OSV schema has it.",
                f"Make it a list of {'objects' if kind is dict else 'strings'}.",
            )
        return values

    name = _text(record["id"])
    ids = [_normal(own) for own in (name, *each(record, "aliases", str)) if own]
    entry = _Entry(_normal(name) or str(path), ids, withdrawn=not _is_null(record.get("withdrawn")))
    for affected in each(record, "affected"):
        if isinstance(package := affected.get("package"), dict):
            entry.projects.add(_project(re.sub(r"/v\d+$", "", _text(package.get("name")))))
        for span in each(affected, "ranges"):
            for event in each(span, "events") if span.get("type") == "GIT" else ():
                for key, commits in (("fixed", entry.fixes), ("introduced", entry.introduced)):
                    if re.fullmatch(HASH, commit := _text(event.get(key)).lower()):
                        commits[commit] = _project(_text(span.get("repo")))
    # GitHub's database gives nearly every link the type WEB.
    targets = {"FIX": entry.fixes, "INTRODUCED": entry.introduced}
    targets |= {"WEB": entry.mentioned, "GIT": entry.mentioned}
    for reference in each(record, "references"):
        url, kind = _text(reference.get("url")), _text(reference.get("type"))
        if (link := COMMIT_URL.search(url)) and kind in targets:
            targets[kind][link[1].lower()] = _project(url)
    for commit in entry.introduced:
        entry.mentioned.pop(commit, None)
    if not entry.projects:
        entry.projects = set((entry.fixes | entry.mentioned).values())
    return entry


def _table(path: Path) -> list[_Entry]:
    """Nothing for a CSV file without a header that names the column of fixes."""
    problem = None
    for name in _COLUMNS:
        try:
            table = load_table(path, Wanted([name]))
        except InputError as error:
            problem = error if name == "commit" else problem
            continue
        rows = zip(table.numbers, table.cells.iter_rows(named=True), strict=True)
        entries = [
            _row(f"{path}, row {number}", cells)
            for number, cells in rows
            if not _is_comment(_text(next(iter(cells.values()))))
        ]
        if any(entry.fixes for entry in entries):
            return entries
    if path.suffix.lower() in (".xlsx", ".parquet"):
        raise problem or InputError(f"{path} names no commit.", "Put them in a column `commit`.")
    return []


def _row(source: str, cells: dict[str, Any]) -> _Entry:
    texts = {
        fold(str(key)): " ".join(map(_text, cell)) if isinstance(cell, list) else _text(cell)
        for key, cell in cells.items()
    }
    everything = " ".join(texts.values())
    entries = [_listed(source, texts[name], everything) for name in _COLUMNS if name in texts]
    return next((entry for entry in entries if entry.fixes), _Entry(source, [], listed=True))


def _listed(source: str, text: str, line: str) -> _Entry:
    """The first commits of a line. The remarks after them may name others."""
    entry = _Entry(source, sorted({_normal(name) for name in _ID.findall(line)}), listed=True)
    text = re.split(r"\s(?:#|//\s)", text, maxsplit=1)[0]
    text = _URL.sub(lambda url: f" {' '.join(COMMIT_URL.findall(url[0]))} ", text)
    hashes = list(_BARE.finditer(text))
    # A date, or a word such as "defaced", is a hash only if nothing else on the line is.
    likely = [h for h in hashes if not re.fullmatch(r"20\d\d[01]\d[0-3]\d|[a-fA-F]{7,8}", h[0])]
    end = None
    for found in likely or hashes:
        if end is not None and not re.fullmatch(r"(\W|and)*", text[end : found.start()]):
            break
        entry.fixes[found[0].lower()], end = "", found.end()
    return entry


def _project(url: str) -> str:
    """A repository's name without its owner, which forks and transfers change."""
    found = _PROJECT.search(url[:300])
    return (found[1] if found else url).lower().replace("_", "-")


def _normal(name: str) -> str:
    prefix, dash, rest = name.strip().partition("-")
    return prefix.upper() + dash + (rest.lower() if prefix.upper() == "GHSA" else rest)


def _is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith(("#", "//", "Merge: "))  # `git log` names parents so.


def _is_null(value: object) -> bool:
    return value is None or value in ("", "null", "~")


def _text(value: object) -> str:
    return str(value) if isinstance(value, str | int) else ""
