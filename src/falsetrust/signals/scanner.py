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
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from falsetrust.errors import InputError, SetupError
from falsetrust.kinds import kind_named
from falsetrust.languages import language_named
from falsetrust.records import Reading
from falsetrust.signals import Input, Judge, Signal, SignalInput
from falsetrust.util.text import printable

Scan = Callable[[Sequence[SignalInput]], list[Reading]]

_MOST_CHARACTERS = 200_000
_MOST_NAMED = 10
_ENGINES = ("semgrep", "opengrep")
_BANDIT_FILES = 50
"""Given more at once, it draws a progress bar on standard output."""
_IN_BANDIT = threading.Lock()
_SUPPRESSION = re.compile(
    r"(?i:\bno(?:sec|sem|semgrep|opengrep|sonar|lint|qa)\b)|(?:lgtm|codeql) ?\["
)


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
        readings = {subject: _refusal(subject) for subject in subjects}
        fit = [subject for subject, refusal in readings.items() if not refusal]
        found = dict(zip(fit, self._scan(fit) if fit else [], strict=True))
        return [readings[subject] or found[subject] for subject in subjects]


def _refusal(subject: SignalInput) -> Reading | None:
    if not kind_named(subject.kind).self_contained:
        return Reading(None, "A scanner cannot read a patch.")
    if len(subject.code) > _MOST_CHARACTERS:
        return Reading(None, f"The code is longer than {_MOST_CHARACTERS:,} characters.")
    return None


def _reading(findings: Sequence[str], gap: str | None) -> Reading:
    """`gap` says why not all of the code was read. What was found in the rest still counts."""
    if gap and not findings:
        return Reading(None, gap)
    return Reading(None, ", ".join(findings[:_MOST_NAMED]), raw=float(-len(findings)))


@contextmanager
def _written(subjects: Sequence[SignalInput]) -> Iterator[tuple[Path, list[str]]]:
    with tempfile.TemporaryDirectory(prefix="falsetrust-") as folder:
        suffixes = ("".join(language_named(one.language).suffixes[:1]) for one in subjects)
        names = [f"sample_{number}{suffix}" for number, suffix in enumerate(suffixes)]
        for name, subject in zip(names, subjects, strict=True):
            Path(folder, name).write_bytes(subject.code.encode(errors="replace"))
        yield Path(folder), names


def _run_bandit(subjects: Sequence[SignalInput]) -> list[Reading]:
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
            findings[Path(issue.fname).name].append(f"{issue.test} (line {issue.lineno})")
        for subject, name in zip(some, names, strict=True):
            readings[subject] = _reading(findings[name], gaps.get(name))
    return [readings.get(one) or Reading(None, "Bandit reads only Python.") for one in subjects]


def _run_semgrep(
    engines: Sequence[str], rules: Path, subjects: Sequence[SignalInput]
) -> list[Reading]:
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
        where = f"{result['check_id']} (line {result['start']['line']})"
        findings[Path(result["path"]).name].append(where)
    return [_reading(findings[name], gaps.get(name)) for name in names]


def _read_sarif(file: Path, subjects: Sequence[SignalInput]) -> list[Reading]:
    """A sample is the file with the same text, in or under the SARIF file's folder."""
    try:
        findings, listed, failed = _sarif_files(json.loads(file.read_bytes())["runs"], file.parent)
        # Many tools do not list what they read. A finding shows that they read its language.
        suffixes = {path.suffix for path in findings}
        if listed <= findings.keys():
            listed = {path for path in file.parent.rglob("*") if path.suffix in suffixes}
        texts = {
            path: _plain(path.read_text(encoding="utf-8", errors="replace"))
            for path in sorted({*listed, *findings}, key=lambda path: len(findings.get(path, ())))
            if path.is_file() and path.stat().st_size <= 4 * _MOST_CHARACTERS
        }
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"Cannot read {file} as SARIF: {error!r:.200}.", "Scan again.") from None
    if lost := [path for path in findings if not path.is_file()]:
        raise InputError(
            f"{file} has findings in {printable(str(lost[0]))}, which is not there.",
            "Keep the SARIF file in the folder that was scanned, and scan from that folder.",
        )
    paths = {text: path for path, text in texts.items()}

    def reading(code: str) -> Reading:
        if (path := paths.get(_plain(code))) is None:
            return Reading(None, "The SARIF file does not show that this code was scanned.")
        gap = "The scanner could not read all of it." if path in failed else None
        if _SUPPRESSION.search(code):
            gap = "A comment in it may have hidden a finding from the scanner."
        return _reading(findings.get(path, ()), gap)

    return [reading(subject.code) for subject in subjects]


def _sarif_files(runs: Any, folder: Path) -> tuple[Mapping[Path, list[str]], set[Path], set[Path]]:
    """The findings by file, suppressed ones too; the files listed; and those with an error."""
    findings: dict[Path, list[str]] = {}
    listed: set[Path] = set()
    failed: set[Path] = set()
    for run in runs:
        artifacts = [artifact.get("location", {}) for artifact in run.get("artifacts", ())]
        listed.update(_path(place, folder) for place in artifacts if "uri" in place)
        for result in run["results"]:
            if result.get("kind") not in ("pass", "notApplicable", "informational"):
                for path in _files_of(result, artifacts, folder)[:1]:
                    findings.setdefault(path, []).append(str(result.get("ruleId", "a finding")))
        for invocation in run.get("invocations", ()):
            if invocation.get("executionSuccessful") is False:
                raise ValueError("the scan failed")
            for key in ("toolExecutionNotifications", "toolConfigurationNotifications"):
                for notice in invocation.get(key, ()):
                    if notice.get("level", "warning") in ("warning", "error"):
                        failed.update(_files_of(notice, artifacts, folder))
                        # Semgrep names the file in its message alone.
                        words = re.findall(
                            r"[\w./-]+\.\w+", notice["message"].get("text", "")[:500]
                        )
                        failed.update(folder / word for word in words)
    return findings, listed, failed


def _files_of(entry: Any, artifacts: Sequence[Any], folder: Path) -> list[Path]:
    physical = (place.get("physicalLocation", {}) for place in entry.get("locations", ()))
    places = filter(None, (one.get("artifactLocation") for one in physical))
    return [_path(one if "uri" in one else artifacts[one["index"]], folder) for one in places]


def _path(location: Any, folder: Path) -> Path:
    return Path(os.path.normpath(folder / unquote(urlsplit(location["uri"]).path)))


def _plain(code: str) -> str:
    return code.replace("\r\n", "\n").strip()


SCANNER = Scanner(_run_bandit, "Bandit")
