"""Judge each function of a user's files with a gate that was fitted on a run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from falsetrust.gate.applying import mismatch_of, other_version, units_of
from falsetrust.gate.deciding import findings_of_scans
from falsetrust.gate.file import Gate
from falsetrust.gate.findings import Cause, Finding, Hunks, Review
from falsetrust.gate.fitting import reaches_threshold
from falsetrust.gate.scoring import Judging, Plan, Scores, Unit, UnitScore, with_fits
from falsetrust.gate.selection import Selection, SourceFile
from falsetrust.languages import Function, Outline, Units, Unreadable, language_named
from falsetrust.signals.scanner import Sarif


@dataclass(frozen=True)
class _Candidate:
    path: str
    function: Function
    unit: Unit


def plan_for_functions(
    gate: Gate,
    gate_file: Path | None,
    judging: Judging,
    selection: Selection,
    files: Sequence[SourceFile],
    scans: Sequence[Sarif],
) -> tuple[Plan[Review], Hunks]:
    languages = units_of(gate)
    pieces = [p for file in files if file.path != gate_file for p in _split(file, languages)]
    candidates = [piece for piece in pieces if isinstance(piece, _Candidate)]
    findings = [piece for piece in pieces if isinstance(piece, Finding)]
    named = {file.name: file for file in files}
    if scans and files:
        read = {f.name: selection.hunks(f) for f in files if not f.is_unchanged()}
        root = files[0].work_tree.root if files[0].work_tree else Path.cwd()
        findings += findings_of_scans(scans, read, root)
    mismatch = mismatch_of(gate, judging)
    for place in {gate_file, gate_file.resolve()} if gate_file else ():
        if (file := selection.change_to(place)) and not file.is_unchanged():
            mismatch = "The gate itself is part of this change."
            findings.append(Finding(file.name, 1, 1, "gate-mismatch", mismatch))
            named[file.name] = file

    def finish(scores: Scores, cost: float | None) -> Review:
        scores = dict(zip(scores, with_fits(list(scores.values()), gate.fits), strict=True))
        judged = [_finding(one, scores[one.unit], gate, mismatch) for one in candidates]
        ranked = sorted([*findings, *judged], key=_riskiest_first)
        return Review(gate, len(files), tuple(ranked), cost)

    plan = Plan(judging, [candidate.unit for candidate in candidates], finish)
    return plan, lambda name: selection.hunks(named[name])


def _split(file: SourceFile, languages: Mapping[str, Units]) -> list[_Candidate | Finding]:
    """A file, or a change to it, as functions to judge and lines that only a person can."""
    if file.is_unchanged():
        return []
    try:
        source, suffix = file.read(), file.path.suffix.lower()
        for name, units in languages.items():
            if suffix in language_named(name).suffixes:
                return list(_pieces(file, name, units.read(source), _old_outline(file, units)))
        titles = " and ".join(language_named(name).title for name in languages)
        raise Unreadable(f"The gate knows only {titles}, which it was fitted on.")
    except Unreadable as error:
        return [Finding(file.name, 1, 1, "not-judged", str(error))]


def _old_outline(file: SourceFile, units: Units) -> Outline | None:
    source = file.read_old() if file.change else None
    try:
        return None if source is None else units.read(source)
    except Unreadable:
        return None


def _pieces(
    file: SourceFile, language: str, new: Outline, old: Outline | None
) -> Iterator[_Candidate | Finding]:
    if file.change and file.change.mode_changed:
        yield Finding(file.name, 1, 1, "outside-function", "The file's mode or type changed.")
    if file.change and old is None:
        why = "Its old version cannot be read, so what was removed is not known."
        yield Finding(file.name, 1, 1, "not-judged", why)
    for first, last, why in new.outside(old):
        yield Finding(file.name, first, last, "outside-function", why)
    for function in new.changed(old):
        try:
            yield _Candidate(file.name, function, Unit(new.prepared(function), language))
        except Unreadable as error:
            lines = function.lines
            yield Finding(file.name, lines[0], lines[-1], "not-judged", str(error), function.name)


def _finding(candidate: _Candidate, score: UnitScore, gate: Gate, mismatch: str | None) -> Finding:
    lines = candidate.function.lines
    return Finding(
        candidate.path,
        lines[0],
        lines[-1],
        *_decision(score, gate, mismatch),
        function=candidate.function.name,
        probability=score.probability(gate.calibrator.monotone()),
        signals=score.lowest,
        reasons=score.reasons,
        cwe=score.pointer.cwe,
    )


def _decision(score: UnitScore, gate: Gate, mismatch: str | None) -> tuple[Cause | None, str]:
    if mismatch := mismatch or other_version(gate, [score]):
        return "gate-mismatch", mismatch
    if objection := score.unit.prepared.objection:
        return "suspect-text", objection
    if score.gap:
        return "missing-signal", score.gap
    if gate.threshold is None:
        return "no-certificate", "The gate accepts nothing."
    if reaches_threshold(score, gate):
        return None, "Accepted at this risk, for code like the gate's tasks."
    if (least := gate.signal_threshold) is not None:
        return "below-threshold", f"It is below the gate's threshold, a confidence of {least:.3f}."
    return "below-threshold", f"It is below the gate's threshold of {gate.threshold:.3f}."


def _riskiest_first(finding: Finding) -> tuple[object, ...]:
    probability = -1 if finding.probability is None else finding.probability
    # A calibrator that learnt nothing gives every function the same probability.
    stated = [value or 0 for value in finding.signals.values()]
    return finding.accepted, probability, stated, finding.path, finding.line
