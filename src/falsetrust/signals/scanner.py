"""`scanner`: minus the findings of Bandit, of Semgrep or Opengrep, or of a SARIF file.

Code that was not read is missing, and never clean. Comments such as `# nosec` hide nothing.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from falsetrust.errors import InputError, SetupError
from falsetrust.kinds import has_several_files, kind_named
from falsetrust.languages import language_named
from falsetrust.languages.projects import source_alone
from falsetrust.records import Reading
from falsetrust.signals import Input, Judge, Signal, SignalInput
from falsetrust.util.text import printable

_MOST_CHARACTERS = 200_000
_MOST_NAMED = 10
_ENGINES = ("semgrep", "opengrep")
_BANDIT_FILES = 50
"""Given more at once, it draws a progress bar on standard output."""
_IN_BANDIT = threading.Lock()
_SUPPRESSION = re.compile(
    r"(?i:\bno(?:sec|sem|semgrep|opengrep|sonar|lint|qa)\b)|(?:lgtm|codeql) ?\["
)


class Place(NamedTuple):
    path: str
    lines: range | None
    """None for the whole file."""


@dataclass(frozen=True)
class Alert:
    """A scanner's finding."""

    rule: str
    places: tuple[Place, ...]
    """Where it is, then the other places that it rests on, such as the path of tainted data."""
    cwe: int | None = None
    message: str = ""
    new: bool = False
    """The scanner says that its baseline did not have it."""

    def __str__(self) -> str:
        lines = self.places[0].lines
        return f"{self.rule} (line {lines.start})" if lines else self.rule


class Scanned(NamedTuple):
    alerts: Sequence[Alert]
    gap: str | None
    """Why not all of the code was read. What was found in the rest still counts."""
    covered: bool = True
    """Whether the scanner knows its language."""


Scan = Callable[[Sequence[SignalInput]], list[Scanned]]


class Scanner(Signal):
    name = "scanner"
    needs = frozenset({Input.BATCH})
    conditional = True
    score = True

    def __init__(self, scan: Scan, source: str, argument: str = "") -> None:
        self._scan, self.argument = scan, argument
        self.description = f"how few findings {source} has"

    def configured(self, text: str) -> "Scanner":
        """Only a path is taken, as Semgrep would download rules by any other name."""
        if text.lower() == "bandit":
            return self
        engine, _, place = text.partition(":")
        engines, place = ((engine,), place) if engine in _ENGINES and place else (_ENGINES, text)
        if not os.path.exists(path := Path(place).expanduser()):
            raise InputError(
                f"There is no file or folder {place}.",
                "Write scanner for Bandit, scanner:RULES with rules on this machine, or "
                "scanner:FILE.sarif.",
            )
        path = path.resolve()
        if engines == _ENGINES and path.name.lower().endswith((".sarif", ".sarif.json")):
            return Scanner(partial(_read_sarif, path), "a SARIF file", str(path))
        argument = str(path) if engines == _ENGINES else f"{engine}:{path}"
        return Scanner(partial(_run_semgrep, engines, path), "a set of Semgrep rules", argument)

    def measure(self, subjects: Sequence[SignalInput], judge: Judge, /) -> list[Reading]:
        return self.read(subjects)

    def read(self, subjects: Sequence[SignalInput]) -> list[Reading]:
        return list(map(_reading, self.scan(subjects)))

    def scan(self, subjects: Sequence[SignalInput]) -> list[Scanned]:
        refusals = {subject: _refusal(subject) for subject in subjects}
        fit = [subject for subject, refusal in refusals.items() if not refusal]
        found = dict(zip(fit, self._scan(fit) if fit else [], strict=True))
        return [found.get(subject) or Scanned((), refusals[subject]) for subject in subjects]


def _refusal(subject: SignalInput) -> str | None:
    if not kind_named(subject.kind).self_contained:
        return "A scanner cannot read a patch."
    if len(subject.code) > _MOST_CHARACTERS:
        return f"The code is longer than {_MOST_CHARACTERS:,} characters."
    return None


def _reading(scanned: Scanned) -> Reading:
    if scanned.gap and not scanned.alerts:
        return Reading(None, scanned.gap)
    named = ", ".join(map(str, scanned.alerts[:_MOST_NAMED]))
    return Reading(None, named, raw=float(-len(scanned.alerts)))


@contextmanager
def _written(subjects: Sequence[SignalInput]) -> Iterator[tuple[Path, list[str]]]:
    with tempfile.TemporaryDirectory(prefix="falsetrust-") as folder:
        suffixes = ("".join(language_named(one.language).suffixes[:1]) for one in subjects)
        names = [f"sample_{number}{suffix}" for number, suffix in enumerate(suffixes)]
        for name, subject in zip(names, subjects, strict=True):
            code = subject.code
            if has_several_files(kind_named(subject.kind)):
                code = source_alone(code, language_named(subject.language))
            Path(folder, name).write_bytes(code.encode(errors="replace"))
        yield Path(folder), names


def _run_bandit(subjects: Sequence[SignalInput]) -> list[Scanned]:
    """Findings of any severity, under its default checks."""
    from bandit.core.config import BanditConfig
    from bandit.core.manager import BanditManager

    python = [one for one in subjects if ".py" in language_named(one.language).suffixes]
    readings = {}
    for start in range(0, len(python), _BANDIT_FILES):
        some = python[start : start + _BANDIT_FILES]
        # Python warns of a sample's odd escapes as it parses them.
        with (
            _IN_BANDIT,
            _written(some) as (folder, names),
            warnings.catch_warnings(action="ignore"),
        ):
            manager = BanditManager(BanditConfig(), "file", quiet=True, ignore_nosec=True)
            manager.files_list = [str(folder / name) for name in names]
            manager.run_tests()
        gaps = {Path(file).name: f"Bandit skipped it: {why}." for file, why in manager.skipped}
        findings = defaultdict(list)
        for issue in manager.results:
            name, lines = Path(issue.fname).name, [issue.lineno, *issue.linerange]
            places = Place(name, _lines(issue.lineno)), Place(name, _lines(min(lines), max(lines)))
            findings[name].append(Alert(issue.test, places, issue.cwe.id or None, issue.text))
        for subject, name in zip(some, names, strict=True):
            readings[subject] = Scanned(findings[name], gaps.get(name))
    other = Scanned((), "Bandit reads only Python.", covered=False)
    return [readings.get(one, other) for one in subjects]


def _run_semgrep(
    engines: Sequence[str], rules: Path, subjects: Sequence[SignalInput]
) -> list[Scanned]:
    engine = next(filter(shutil.which, engines), None)
    if engine is None:
        raise SetupError(f"The rules {rules} need {' or '.join(engines)}.", "Put it on the PATH.")
    command = [engine, "scan", "--config", str(rules), "--json", "--quiet", "--disable-nosem"]
    command += ["--no-git-ignore", "--no-rewrite-rule-ids", "--disable-version-check"]
    command += ["--metrics=off"] * (engine == "semgrep")  # Opengrep has none.
    with _written(subjects) as (folder, names), tempfile.TemporaryDirectory() as own:
        # It gets no API key, and no login that would send the findings anywhere.
        variables = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        variables |= {"SEMGREP_SETTINGS_FILE": f"{own}/settings.yml", "LC_ALL": "C.UTF-8"}
        (folder / ".semgrepignore").touch()
        done = subprocess.run(
            [*command, "."],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    try:
        report = json.loads(done.stdout)
    except ValueError:
        report = {}
    errors = report.get("errors", [])
    if done.returncode or not report:
        said = errors[0].get("message", "") if errors else done.stderr.decode(errors="replace")
        raise SetupError(
            f"{engine} failed with the rules {rules}: {printable(said.strip()[:500])}",
            "Fix the rules, and run the same command again.",
        )
    scanned = {Path(path).name for path in report["paths"]["scanned"]}
    gaps = {name: "No rule is for its language." for name in names if name not in scanned}
    gaps |= {
        Path(e["path"]).name: f"{engine} could not read all of it." for e in errors if "path" in e
    }
    findings = defaultdict(list)
    for result in report["results"]:
        name, extra = Path(result["path"]).name, result.get("extra", {})
        place = Place(name, _lines(result["start"]["line"], result["end"]["line"]))
        cwe = _cwe_in(extra.get("metadata", {}).get("cwe"))
        findings[name].append(Alert(result["check_id"], (place,), cwe, extra.get("message", "")))
    return [Scanned(findings[name], gaps.get(name), name in scanned) for name in names]


def _read_sarif(file: Path, subjects: Sequence[SignalInput]) -> list[Scanned]:
    """A sample is the file with the same text, in or under the SARIF file's folder."""

    def located(name: str) -> Path:
        return Path(os.path.normpath(file.parent / name))

    sarif, findings = load_sarif(file), defaultdict(list)
    for alert in sarif.alerts:
        findings[located(alert.places[0].path)].append(alert)
    listed, failed = set(map(located, sarif.listed)), set(map(located, sarif.failed))
    with _reading_sarif(file):
        # Many tools do not list what they read. A finding shows that they read its language.
        suffixes = {path.suffix for path in findings}
        if listed <= findings.keys():
            listed = {path for path in file.parent.rglob("*") if path.suffix in suffixes}
        texts = {
            path: _plain(path.read_text(encoding="utf-8", errors="replace"))
            for path in sorted({*listed, *findings}, key=lambda path: len(findings.get(path, ())))
            if path.is_file() and path.stat().st_size <= 4 * _MOST_CHARACTERS
        }
    if lost := [path for path in findings if not path.is_file()]:
        raise InputError(
            f"{file} has findings in {printable(str(lost[0]))}, which is not there.",
            "Keep the SARIF file in the folder that was scanned, and scan from that folder.",
        )
    paths = {text: path for path, text in texts.items()}

    def scanned(code: str) -> Scanned:
        if (path := paths.get(_plain(code))) is None:
            return Scanned((), "The SARIF file does not show that this code was scanned.")
        gap = "The scanner could not read all of it." if path in failed else None
        if _SUPPRESSION.search(code):
            gap = "A comment in it may have hidden a finding from the scanner."
        return Scanned(findings.get(path, ()), gap)

    return [scanned(subject.code) for subject in subjects]


class Sarif(NamedTuple):
    """Paths are as the scanner wrote them: whole, or from the folder that it scanned."""

    alerts: list[Alert]
    """Suppressed ones too."""
    listed: set[str]
    failed: set[str]
    """The files with an error."""


def load_sarif(file: Path) -> Sarif:
    sarif = Sarif([], set(), set())
    with _reading_sarif(file):
        if not (runs := json.loads(file.read_bytes())["runs"]):
            raise ValueError("it holds no scan")
        for run in runs:
            _add_run(run, sarif)
    return sarif


@contextmanager
def _reading_sarif(file: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"Cannot read {file} as SARIF: {error!r:.200}.", "Scan again.") from None


def _add_run(run: Any, sarif: Sarif) -> None:
    artifacts = [artifact.get("location", {}) for artifact in run.get("artifacts") or ()]
    sarif.listed.update(_path(place) for place in artifacts if "uri" in place)
    tool = run.get("tool", {})
    # CodeQL keeps its rules in the packs that it ran.
    parts = [tool.get("driver", {}), *tool.get("extensions", ())]
    rules = {rule.get("id"): rule for part in parts for rule in part.get("rules") or ()}
    for result in run["results"]:
        places = _places(result.get("locations"), artifacts)
        is_gone = result.get("baselineState") == "absent"
        if result.get("kind") in ("pass", "notApplicable", "informational") or is_gone:
            continue
        flows = (one for flow in result.get("codeFlows", ()) for one in flow["threadFlows"])
        steps = [step.get("location", {}) for flow in flows for step in flow["locations"]]
        more = _places([*steps, *result.get("relatedLocations", ())], artifacts)
        name = result.get("ruleId") or result.get("rule", {}).get("id") or "a finding"
        cwe = _cwe_in(rules.get(name, {}).get("properties", {}).get("tags"))
        message = str(result.get("message", {}).get("text", ""))
        if places:
            new = result.get("baselineState") == "new"
            sarif.alerts.append(Alert(str(name), (*places, *more), cwe, message, new))
    for invocation in run.get("invocations") or ():
        if invocation.get("executionSuccessful") is False:
            raise ValueError("the scan failed")
        for key in ("toolExecutionNotifications", "toolConfigurationNotifications"):
            for notice in invocation.get(key, ()):
                if notice.get("level", "warning") in ("warning", "error"):
                    places = _places(notice.get("locations"), artifacts)
                    sarif.failed.update(place.path for place in places)
                    # Semgrep names the file in its message alone.
                    text = notice["message"].get("text", "")[:500]
                    sarif.failed.update(re.findall(r"[\w./-]+\.\w+", text))


def _places(locations: Any, artifacts: Sequence[Any]) -> list[Place]:
    places = []
    for physical in (one.get("physicalLocation", {}) for one in locations or ()):
        if where := physical.get("artifactLocation"):
            region = physical.get("region") or {}
            first = region.get("startLine")
            lines = _lines(int(first), int(region.get("endLine") or first)) if first else None
            places.append(
                Place(_path(where if "uri" in where else artifacts[where["index"]]), lines)
            )
    return places


def _path(location: Any) -> str:
    """Semgrep writes a path as it is, so a `#` or `?` in it is part of the name."""
    return unquote(re.sub(r"^file:(?://[^/]*)?", "", location["uri"])).replace("\\", "/")


def _lines(first: int, last: int = 0) -> range:
    return range(first, max(first, last) + 1)


def _cwe_in(tags: object) -> int | None:
    """Semgrep writes `CWE-79: ...`, and CodeQL `external/cwe/cwe-079`."""
    found = re.search(r"cwe-0*([1-9][0-9]{0,3})\b", str(tags), re.IGNORECASE)
    return int(found[1]) if found else None


def _plain(code: str) -> str:
    return code.replace("\r\n", "\n").strip()


SCANNER = Scanner(_run_bandit, "Bandit")
