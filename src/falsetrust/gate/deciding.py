"""From a change to its score. Fitting, checking and monitoring all come through here."""

import math
import os
import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from falsetrust import stats
from falsetrust.changes import (
    VERSION,
    Change,
    ChangedFile,
    Edit,
    Part,
    PreparedChange,
    prepare,
    read_commit,
    read_file,
)
from falsetrust.errors import InputError, Stopped
from falsetrust.gate.file import ChangeGate, Skipping
from falsetrust.gate.findings import Cause, Finding
from falsetrust.gate.policy import STRICTNESS, Policy, Treatment
from falsetrust.gate.scoring import ASKING, Scores, Unit, UnitScore, code_only_signals, no_judge
from falsetrust.languages import Prepared, language_named
from falsetrust.records import digest
from falsetrust.signals import Input, Signal, SignalInput
from falsetrust.signals.fitted import Fit, fitted_signal
from falsetrust.signals.scanner import SCANNER, Alert, Sarif, Scanner
from falsetrust.stats.calibrators import Logistic
from falsetrust.stats.columns import ROUNDING
from falsetrust.tables.changes import ChangeRow
from falsetrust.util.machine import DATA
from falsetrust.util.progress import Progress
from falsetrust.util.results import Results

COUNTS = ("risky_calls_added", "lines_added", "lines_removed")
_HARMLESS, _HIGHEST = 1.0, 0.999998
"""The score of a change that the policy passes, and the highest of any other."""
_CLIP = 0.005
"""In a regression, a stated 0 or 1 would otherwise outweigh every other input."""
_PREPARED = Results("changes", PreparedChange)
_CASES = Results("cases", tuple[tuple[Finding, ...], tuple[Part, ...]])
_WHOLE_HASH = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_GATE_FILE = re.compile(rb'\W{0,9}\{.*"format":\s*"falsetrust-gate"', re.DOTALL)


@dataclass(frozen=True)
class Case:
    """A change, after the policy."""

    referrals: tuple[Finding, ...] = ()
    """Why it needs review at any threshold."""
    parts: tuple[Part, ...] = ()
    files: tuple[ChangedFile, ...] = ()
    """Those that the parts show."""

    @property
    def edits(self) -> list[Edit]:
        return [edit for part in self.parts for edit in part.edits]

    @property
    def units(self) -> list[Unit]:
        return [Unit(Prepared(part.views, None), "diff") for part in self.parts]

    @property
    def subject(self) -> SignalInput:
        """What it adds and removes, for a signal that reads only code."""
        code = "\n".join(text for edit in self.edits for text in (edit.added, edit.removed))
        return SignalInput(code, "text", "function", None)

    @property
    def counts(self) -> tuple[int, ...]:
        edits = self.edits
        return (
            sum(sum(language_named(edit.language).risky_calls(edit.added)) for edit in edits),
            sum(len(edit.added.splitlines()) for edit in edits),
            sum(len(edit.removed.splitlines()) for edit in edits),
        )


def treatment_of(file: ChangedFile, policies: Iterable[Policy]) -> tuple[Treatment, str]:
    """The strictest that any of the policies gives."""
    if any(_GATE_FILE.match(side.content or b"") for side in (file.old, file.new) if side):
        return "review", "It is a gate."
    return max((one.treatment(file) for one in policies), key=lambda t: STRICTNESS.index(t[0]))


def case_of(
    change: Change,
    policies: Sequence[Policy],
    prepare: Callable[[Change], PreparedChange] = prepare,
) -> Case:
    """Where a file needs review whatever the signals say, nothing is prepared, or paid for."""
    treatments = {file.path: treatment_of(file, policies) for file in change.files}
    referrals = [
        finding_in(file, "policy", treatments[file.path][1])
        for file in change.files
        if treatments[file.path][0] == "review"
    ]
    if referrals:
        return Case(tuple(referrals))
    judged = change.only(lambda file: treatments[file.path][0] == "judge")
    prepared = prepare(judged)
    objections = [Finding(o.path, o.line, o.line, o.cause, o.why) for o in prepared.objections]
    is_whole = all(objection.cause != "not-judged" for objection in objections)
    return Case(tuple(objections), prepared.parts if is_whole else (), judged.files)


def cases_of(
    rows: Sequence[ChangeRow], policy: Policy, signals: Sequence[Signal], progress: Progress
) -> list[Case]:
    cases, is_scanned = [], any(signal.name == SCANNER.name for signal in signals)
    rules = digest(policy.model_dump())
    for row in rows:
        # A branch or a short hash may come to name another commit. A scanner needs the files.
        is_kept = not is_scanned and row.repo and _WHOLE_HASH.fullmatch(row.commit or "")
        subject = str(row.repo), row.commit, row.reversed
        if kept := is_kept and _CASES.recall(subject, rules):
            case = Case(*kept)
        else:
            change = _change_in(row)
            case = case_of(change, [policy], _prepared_once if row.commit else prepare)
            if case.referrals:
                case = Case(case.referrals)
            # A partial clone may yet fetch a file that it lacks.
            if is_kept and all(file.kind != "unreadable" for file in change.files):
                _CASES.keep(subject, rules, (case.referrals, case.parts))
        # The files of a whole history need not fit in memory.
        cases.append(case if is_scanned else replace(case, files=()))
        progress("Reading changes", len(cases), len(rows), "")
    return cases


def _change_in(row: ChangeRow) -> Change:
    try:
        if row.repo and row.commit:
            change = read_commit(row.repo, row.commit)
            return _undone(change) if row.reversed else change
        return read_file(row.path or "", row.before or None, row.after or None)
    except InputError as error:
        raise InputError(f"{row.place}: {error.problem}", error.fix) from None


def _prepared_once(change: Change) -> PreparedChange:
    """Parsing a repository for each of its commits is most of the time of a refit."""
    commits = change.base, change.head, [file.path for file in change.files]
    return _PREPARED.get(commits, VERSION, lambda: prepare(change))


def _undone(change: Change) -> Change:
    files = tuple(ChangedFile(file.path, file.new, file.old) for file in change.files)
    return replace(change, files=files, base=change.head or "", head=change.base)


def finding_in(file: ChangedFile, cause: Cause, why: str) -> Finding:
    line = max(file.lines[0].start, 1) if file.lines else 1
    return Finding(file.path, line, line, cause, why)


def text_of(file: ChangedFile) -> str:
    """Of its new version."""
    return ((file.new and file.new.content) or b"").decode("utf-8-sig", errors="replace")


def changed_line_of(lines: range | None, changed: Sequence[range]) -> int | None:
    """The first of `lines` that was added or edited, or that is beside a deletion."""
    for hunk in sorted(changed, key=lambda hunk: not hunk):
        near = hunk or range(hunk.start, hunk.start + 2)
        first = max(near.start, lines.start if lines else 1)
        if lines is None or first < min(near.stop, lines.stop):
            return first
    return None


def finding_of_alert(alert: Alert, path: str, line: int) -> Finding:
    why = f"The scanner's rule {alert.rule} fires. {alert.message}".strip()
    return Finding(path, line, line, "scanner-finding", why, cwe=alert.cwe)


def findings_of_scans(
    scans: Sequence[Sarif], changed: Mapping[str, Sequence[range] | None], root: Path
) -> list[Finding]:
    """The findings that rest on a changed line. Files that are checked whole have no `changed`."""
    by_name = defaultdict(list)
    for path in changed:
        by_name[posixpath.basename(path)].append(path)

    def files_at(written: str) -> list[str]:
        """A scanner may have run in a folder of the repository, or in a copy of it."""
        name = posixpath.normpath(written).removeprefix(f"{root.as_posix()}/")
        if name in changed or ((root / name).is_relative_to(root) and os.path.lexists(root / name)):
            return [name] * (name in changed)
        alike = by_name.get(posixpath.basename(name), ())
        return [path for path in alike if path.endswith(f"/{name}") or name.endswith(f"/{path}")]

    def touched(alert: Alert) -> Iterator[tuple[str, int]]:
        for place in alert.places:
            for path in files_at(place.path):
                hunks, own = changed[path], place.lines.start if place.lines else 1
                if line := own if hunks is None else changed_line_of(place.lines, hunks):
                    yield path, line
        if alert.new:
            for path in [*files_at(alert.places[0].path), *changed]:
                yield path, max((changed[path] or [range(1)])[0].start, 1)

    findings = [
        finding_of_alert(alert, *place)
        for scan in scans
        for alert in scan.alerts
        if (place := next(touched(alert), None))
    ]
    failed = {path for scan in scans for name in scan.failed for path in files_at(name)}
    why = "The scanner reports an error in this file, so it may have missed a finding."
    findings += [Finding(path, 1, 1, "missing-signal", why) for path in sorted(failed)]
    return list({(f.path, f.line, f.why): f for f in findings}.values())


@dataclass(frozen=True)
class Assessment:
    """A case, with the value of each signal for the whole change."""

    case: Case
    values: dict[str, float] = field(default_factory=dict)
    gap: str | None = None
    """Why a signal is missing, if one is."""
    judged: tuple[UnitScore, ...] = ()
    """The judge's readings of each part."""
    alerts: tuple[Finding, ...] = ()

    def with_value(self, name: str, value: float | None, note: str = "") -> "Assessment":
        if value is None or math.isnan(value):
            return replace(self, gap=self.gap or f"The signal {name} is missing. {note}".strip())
        return replace(self, values=self.values | {name: value})

    @property
    def referral(self) -> str | None:
        """The cause of a review at any threshold."""
        if self.case.referrals:
            return self.case.referrals[0].cause
        return "missing-signal" if self.gap else None

    def inputs(self, names: Iterable[str]) -> list[float]:
        return [min(max(self.values[name], _CLIP), 1 - _CLIP) for name in names]

    def score(self, names: Sequence[str], calibrator: Logistic | None) -> float | None:
        """From 0 to 1, where higher looks safer. None where it needs review at any threshold."""
        if self.referral:
            return None
        if not self.case.parts:
            return _HARMLESS
        score = self.values[names[0]]
        if calibrator:
            score = calibrator.monotone().predict([self.inputs(names)], [self.case.counts])[0]
        return min(round(float(score), 9), _HIGHEST)


def assess(
    cases: Sequence[Case], signals: Sequence[Signal], scores: Scores, fits: Iterable[Fit]
) -> list[Assessment]:
    """A fitted signal that is not among `fits` gets no value."""
    found = [_judged(case, scores) for case in cases if case.parts]
    subjects, by_signal = [one.case.subject for one in found], {fit.signal: fit for fit in fits}
    for signal in signals if found else ():
        if signal.name == SCANNER.name:
            found = _scanned(found, signal.argument, alone=len(signals) == 1)
        elif fit := by_signal.get(signal.name):
            fitted = fitted_signal(fit.signal, fit.argument)
            values = fitted.predict(fit.parameters, fitted.features(subjects)).tolist()
            found = [one.with_value(signal.name, v) for one, v in zip(found, values, strict=True)]
        elif signal.needs <= {Input.BATCH}:
            for at, reading in enumerate(signal.measure(subjects, no_judge())):
                value = reading.value
                if value is None and reading.raw is not None:
                    value = 0.5 + math.atan(reading.raw) / math.pi
                found[at] = found[at].with_value(signal.name, value, reading.note)
    remaining = iter(found)
    return [next(remaining) if case.parts else Assessment(case) for case in cases]


def _judged(case: Case, scores: Scores) -> Assessment:
    """The lowest value in any view of any part counts."""
    judged = tuple(scores[unit] for unit in case.units if unit in scores)
    if gap := next((score.gap for score in judged if score.gap), None):
        return Assessment(case, gap=gap, judged=judged)
    names = judged[0].lowest if judged else ()
    values = {name: min(score.lowest[name] or 0.0 for score in judged) for name in names}
    return Assessment(case, values, judged=judged)


def _scanned(found: Sequence[Assessment], argument: str, *, alone: bool) -> list[Assessment]:
    """1 / (1 + the findings on changed lines). Another signal must read what the scanner cannot."""
    scanner: Scanner = SCANNER.configured(argument) if argument else SCANNER

    def subjects(case: Case) -> list[tuple[ChangedFile, SignalInput]]:
        languages = {edit.path: edit.language for edit in case.edits}
        return [
            (file, SignalInput(text_of(file), language, "function", None))
            for file in case.files
            if file.new and (language := languages.get(file.path))
        ]

    each = [subjects(one.case) for one in found]
    scans, done = iter(scanner.scan([subject for own in each for _, subject in own])), []
    for one, own in zip(found, each, strict=True):
        alerts, gaps = [], []
        for (file, _), scan in zip(own, scans, strict=False):
            if scan.gap and (scan.covered or alone):
                gaps.append(f"{file.path}: {scan.gap}")
            for alert in scan.alerts:
                lines = (changed_line_of(place.lines, file.lines) for place in alert.places)
                if line := next(filter(None, lines), None):
                    alerts.append(finding_of_alert(alert, file.path, line))
        value = None if gaps else 1 / (1 + len(alerts))
        valued = one.with_value(SCANNER.name, value, "".join(gaps[:1]))
        done.append(replace(valued, alerts=tuple(alerts)))
    return done


def names_of(gate: ChangeGate) -> list[str]:
    return [spec.partition(":")[0] for spec in gate.questions.signals]


def assess_with(gate: ChangeGate, cases: Sequence[Case], scores: Scores) -> list[Assessment]:
    signals = code_only_signals(gate.questions.signals)
    if not any(signal.needs & ASKING for signal in signals):
        cases = [_within(case, gate.languages) for case in cases]
    found = assess(cases, signals, scores, gate.fits)
    return [
        one.with_value(lacking[0], None)
        if one.case.parts and (lacking := [n for n in names_of(gate) if n not in one.values])
        else one
        for one in found
    ]


def _within(case: Case, languages: Collection[str]) -> Case:
    """With no judge, a language that the gate has never met would only look clean."""
    why = "The gate has no judge, and was made from no change in this file's language."
    others = [
        Finding(edit.path, edit.line, edit.line, "not-judged", why)
        for edit in case.edits
        if edit.language not in languages
    ]
    return Case((*case.referrals, *others)) if others else case


def skips(gate: ChangeGate, one: Assessment) -> bool:
    score = one.score(names_of(gate), gate.calibrator)
    return score is not None and gate.threshold is not None and score >= gate.threshold


def rules_on(
    gate: ChangeGate, found: Sequence[Assessment], vulnerable: Sequence[bool | None]
) -> tuple[Skipping, ...]:
    """The gate, then what the policy would let skip with one signal or with none."""

    def counted(rule: str, passed: Sequence[bool]) -> Skipping:
        bad, good = (
            [skipped for skipped, label in zip(passed, vulnerable, strict=True) if label is wanted]
            for wanted in (True, False)
        )
        return Skipping(
            rule=rule, vulnerable=len(bad), missed=sum(bad), ordinary=len(good), skipped=sum(good)
        )

    def reaching(name: str, least: float) -> list[bool]:
        return [not one.referral and one.values.get(name, 1) >= least - ROUNDING for one in found]

    rules = [counted("gate", [skips(gate, one) for one in found])]
    for signal in code_only_signals(gate.questions.signals):
        if signal.needs & ASKING:
            passed = reaching(signal.name, stats.CONFIDENT)
            rules.append(counted(f"{signal.name} >= {stats.CONFIDENT}", passed))
        elif signal.name == SCANNER.name:
            scanner = "scanner" if signal.argument else "Bandit"
            rules.append(counted(f"no {scanner} finding", reaching(signal.name, 1)))
    return (*rules, counted("the policy alone", [not one.case.referrals for one in found]))


def marks_of(row: ChangeRow) -> set[str]:
    """Names for a change and its cluster that give nothing of them away."""
    change = row.commit[:7] if row.commit else (row.before, row.after)
    return {digest(change)[:10], digest("cluster", row.cluster)[:10]}


@cache
def _stored_questions() -> list[str]:
    text = (DATA / "stored_questions.toml").read_text(encoding="utf-8")
    return list(tomllib.loads(text)["changes"])


def stored_units(seeds: Iterable[int]) -> list[Unit]:
    """Each stored question, once for each seed."""
    return [Unit(Prepared((q,), None), "diff", seed) for seed in seeds for q in _stored_questions()]


def answers_to(units: Iterable[Unit], scores: Scores) -> dict[str, tuple[float | None, ...]]:
    """The first signal's values, by the digest of the question."""
    answers: dict[str, tuple[float | None, ...]] = {}
    for unit in units:
        name, value = digest(unit.prepared.views)[:10], next(iter(scores[unit].lowest.values()))
        answers[name] = (*answers.get(name, ()), value)
    return answers


def change_of_model(
    gate: ChangeGate, asked: Sequence[Unit], scores: Scores, look: int
) -> str | None:
    """Why the answers to the stored questions show another model, if they do."""
    versions = {name for unit in asked for name in scores[unit].versions}
    if others := versions - set(gate.model_versions):
        return f"The model's version is now {min(others)}."
    fresh = answers_to(asked, scores)
    stored = [gate.stored_answers.get(name, ()) for name in fresh]
    test = stats.compare_answers(stored, list(fresh.values()), look=look)
    if test.changed:
        return (
            f"The model has changed: its answers to {test.questions} stored questions have moved "
            f"by {test.shift:.2f} on average."
        )
    if not test.can_tell:
        raise Stopped(
            f"Only {test.questions} stored questions got answers, too few to compare the model.",
            "Try again. If that does not help, fit the gate again.",
        )
    return None
