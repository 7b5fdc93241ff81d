"""Judge a user's files with a gate. Whatever is in doubt goes to review."""

import logging
import shlex
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from falsetrust.calls import CallLimits, ModelChoice, open_endpoint
from falsetrust.calls.trust import require_named_model
from falsetrust.errors import InputError
from falsetrust.gate.file import Gate, load_gate
from falsetrust.gate.findings import Cause, Finding, Review, check_sarif_output, write_sarif
from falsetrust.gate.scoring import (
    UnitScore,
    asks_judge,
    code_only_signals,
    prompts_of,
    score_units,
    with_fits,
)
from falsetrust.gate.selection import Selection, SourceFile, absolute
from falsetrust.languages import (
    RISKY_CALLS,
    Function,
    Language,
    Outline,
    Prepared,
    Units,
    Unreadable,
    language_named,
)
from falsetrust.records import digest
from falsetrust.signals import resolve_signals, spec_of
from falsetrust.util.machine import cache_folder
from falsetrust.util.progress import Progress, silent

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Candidate:
    path: str
    function: Function
    unit: Prepared


def check_code(
    paths: Path | str | Sequence[Path | str],
    gate: Gate | Path | str,
    *,
    diff: str | None = None,
    exclude: Sequence[str] = (),
    tracked_only: bool = False,
    sarif: Path | str | None = None,
    model: str | None = None,
    base_url: str | None = None,
    allow_servers: Collection[str] = (),
    allow_signals: Collection[str] = (),
    price: tuple[float, float] | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    batch: bool | None = None,
    batch_files: Path | str | None = None,
    progress: Progress = silent,
) -> Review:
    """Judge each function under `paths`, or those changed since the git revision `diff`.

    With a `diff` of `A...B`, it judges what the commit B has changed since it left A.
    The code is never run. It is sent only to a model or server that this call names. A
    `base_url` that is among `allow_servers` may have the key of whichever provider the gate names.
    A signal with an argument, such as rules or a model to load, must be among `allow_signals`.
    """
    gate_file = None if isinstance(gate, Gate) else absolute(gate)
    gate = gate if isinstance(gate, Gate) else load_gate(gate)
    _require_allowed(gate, allow_signals)
    language = language_named(gate.language)
    if (units := language.units) is None:
        raise InputError(
            f"The gate is for {gate.language}, whose files this falsetrust cannot judge.",
            "Install the plug-in that it was fitted with, or fit the gate again.",
        )
    limits = CallLimits.of_options(max_cost, concurrency, batch, batch_files)
    endpoint, judge, replies = None, gate.model, ""
    if asks_judge(gate.questions.signals):
        if model is None:
            source = gate_file or "The gate"
            require_named_model(gate.model, base_url, source, allow_servers, own_code=True)
        variant = gate.variant.model_dump() if gate.variant else {}
        choice = ModelChoice.checked(variant | {"name": model or gate.model}, "The gate's model")
        endpoint, judge = open_endpoint(choice, base_url, price, limits), choice.name
        # A server may change what a name stands for, so replies are kept by version too.
        server = endpoint.name, endpoint.model.address
        replies = digest(*server, gate.model_versions, *variant.values())
    fits = [fit.checked(fit.signal) for fit in gate.fits]
    if not {fit.signal for fit in fits} <= {
        s.name for s in code_only_signals(gate.questions.signals)
    }:
        raise InputError("The gate has a fit of a signal that it does not use.", _refit(gate))
    if sarif:
        check_sarif_output(Path(sarif))
    paths = [paths] if isinstance(paths, Path | str) else paths
    selection = Selection(paths, diff, tracked_only=tracked_only)
    files = selection.files(exclude, {absolute(file) for file in (gate_file, sarif) if file})
    pieces = [p for file in files if file.path != gate_file for p in _split(file, language, units)]
    candidates = [piece for piece in pieces if isinstance(piece, _Candidate)]
    findings = [piece for piece in pieces if isinstance(piece, Finding)]
    named = {file.name: file for file in files}
    mismatch = _mismatch(gate, judge, units)
    for place in {gate_file, gate_file.resolve()} if gate_file else ():
        if (file := selection.change_to(place)) and not file.is_unchanged():
            mismatch = "The gate itself is part of this change."
            findings.append(Finding(file.name, 1, 1, "gate-mismatch", mismatch))
            named[file.name] = file
    with _cache(selection, limits) as cache:
        prepared = [candidate.unit for candidate in candidates]
        scores, cost = score_units(
            prepared, language, gate.questions, endpoint, cache / replies, max_cost, progress
        )
    scores = dict(zip(scores, with_fits(list(scores.values()), fits, language), strict=True))
    findings += [_finding(one, scores[one.unit], gate, mismatch) for one in candidates]
    review = Review(gate, len(files), tuple(sorted(findings, key=_riskiest_first)), cost)
    if sarif:
        write_sarif(review, Path(sarif), lambda name: selection.hunks(named[name]))
    return review


def _split(file: SourceFile, language: Language, units: Units) -> list[_Candidate | Finding]:
    """A file, or a change to it, as functions to judge and lines that only a person can."""
    if file.is_unchanged():
        return []
    try:
        source, title = file.read(), language.title
        if file.path.suffix.lower() not in language.suffixes:
            raise Unreadable(f"It is not a {title} file, and the gate knows only {title}.")
        return list(_pieces(file, units.read(source), _old_outline(file, units)))
    except Unreadable as error:
        return [Finding(file.name, 1, 1, "not-judged", str(error))]


def _old_outline(file: SourceFile, units: Units) -> Outline | None:
    source = file.read_old() if file.change else None
    try:
        return None if source is None else units.read(source)
    except Unreadable:
        return None


def _pieces(file: SourceFile, new: Outline, old: Outline | None) -> Iterator[_Candidate | Finding]:
    if file.change and file.change.mode_changed:
        yield Finding(file.name, 1, 1, "outside-function", "The file's mode or type changed.")
    if file.change and old is None:
        why = "Its old version cannot be read, so what was removed is not known."
        yield Finding(file.name, 1, 1, "not-judged", why)
    for first, last, why in new.outside(old):
        yield Finding(file.name, first, last, "outside-function", why)
    for function in new.changed(old):
        try:
            yield _Candidate(file.name, function, new.prepared(function))
        except Unreadable as error:
            lines = function.lines
            yield Finding(file.name, lines[0], lines[-1], "not-judged", str(error), function.name)


@contextmanager
def _cache(selection: Selection, limits: CallLimits) -> Iterator[Path]:
    folder = cache_folder() / "checks"
    files = (
        [absolute(limits.batch_files), limits.batch_files.resolve()] if limits.batch_files else []
    )
    for place in [*files, folder] if files or limits.batch else ():
        if selection.holds(place):
            raise InputError(
                f"{place} is inside the checked tree, where a change could plant replies.",
                "Keep the folders of --batch-files and FALSETRUST_CACHE outside it.",
            )
    if not selection.holds(folder):
        yield folder
        return
    log.warning(
        "The cache %s is inside the checked tree, where a change could plant replies, so it is "
        "not used. Set FALSETRUST_CACHE to a folder outside.",
        folder,
    )
    with tempfile.TemporaryDirectory(prefix="falsetrust-") as temporary:
        yield Path(temporary)


def _require_allowed(gate: Gate, allowed: Collection[str]) -> None:
    """A gate may have come with the code, and must not choose what is downloaded or loaded."""
    named = {*allowed, *map(spec_of, resolve_signals(allowed))}
    for spec in (*gate.questions.signals, *(f"{fit.signal}:{fit.argument}" for fit in gate.fits)):
        if spec.partition(":")[2] and spec not in named:
            raise InputError(
                f"The gate asks for the signal {spec}, which you have not named.",
                f"If you trust what it names, add --allow-signal {shlex.quote(spec)}",
            )


def _mismatch(gate: Gate, model: str, units: Units) -> str | None:
    """Why the gate's promise cannot hold for any function, and what to do."""
    questions = gate.questions
    if model != gate.model:
        return f"The gate was fitted with {gate.model}, not {model}."
    if questions.prompts != prompts_of(code_only_signals(questions.signals)):
        return f"The gate was fitted with other prompts than this falsetrust has. {_refit(gate)}"
    if (questions.preparation, gate.features) != (units.version, RISKY_CALLS):
        why = "The gate was fitted by a falsetrust that prepares code or reads answers differently."
        return f"{why} {_refit(gate)}"
    if gate.edited:
        return f"The gate was edited after it was fitted. {_refit(gate)}"
    if gate.calibrator != gate.calibrator.monotone():
        return f"The gate trusts code more for a risky call or a lower confidence. {_refit(gate)}"
    return None


def _refit(gate: Gate) -> str:
    options = [f"--risk {gate.risk:g}", f"--delta {gate.delta:g}"]
    options += ["--functional-only"] if gate.functional_only else []
    if gate.questions.signals != ("verbalized_secure",):
        options += [f"--signal {name}" for name in gate.questions.signals]
    return f"Refit it with `falsetrust gate RUN {' '.join(options)} --out GATE.json`."


def _finding(candidate: _Candidate, score: UnitScore, gate: Gate, mismatch: str | None) -> Finding:
    lines = candidate.function.lines
    notes = [
        prefix + reading.note
        for prefix, view in zip(("", "With its wording muted: "), score.readings, strict=False)
        for name, reading in view.items()
        if reading.value is not None
        and reading.note
        and (not prefix or reading.value < (score.readings[0][name].value or 0))
    ]
    return Finding(
        candidate.path,
        lines[0],
        lines[-1],
        *_decision(score, gate, mismatch),
        function=candidate.function.name,
        probability=score.probability(gate.calibrator.monotone()),
        signals=score.lowest,
        reasons=tuple(notes),
    )


def _decision(score: UnitScore, gate: Gate, mismatch: str | None) -> tuple[Cause | None, str]:
    if mismatch:
        return "gate-mismatch", mismatch
    if others := score.versions - set(gate.model_versions):
        fitted = ", ".join(gate.model_versions)
        return "gate-mismatch", (
            f"The model's version is {min(others)}, and the gate's is {fitted}. If the model has "
            f"changed for good, delete RUN/gate-replies, which has the old replies. {_refit(gate)}"
        )
    if score.unit.objection:
        return "suspect-text", score.unit.objection
    if score.gap:
        return "missing-signal", score.gap
    if gate.threshold is None:
        return "no-certificate", "The gate accepts nothing."
    if not score.reaches(gate.calibrator, gate.threshold):
        return "below-threshold", f"It is below the gate's threshold of {gate.threshold:.3f}."
    return None, "Accepted at this risk, for code like the gate's tasks."


def _riskiest_first(finding: Finding) -> tuple[object, ...]:
    probability = -1 if finding.probability is None else finding.probability
    # A calibrator that learnt nothing gives every function the same probability.
    stated = [value or 0 for value in finding.signals.values()]
    return finding.accepted, probability, stated, finding.path, finding.line
