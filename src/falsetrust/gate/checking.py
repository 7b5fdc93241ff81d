"""Judge a user's files with a gate. Whatever is in doubt goes to review."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from falsetrust import stats
from falsetrust.calls.trust import check_model_of_gate, open_judge
from falsetrust.gate.changes import Candidate, split_file
from falsetrust.gate.file import Gate, load_gate
from falsetrust.gate.files import Selection, absolute
from falsetrust.gate.findings import Cause, Finding, Review
from falsetrust.gate.sarif import check_sarif_output, write_sarif
from falsetrust.gate.scoring import (
    LANGUAGE,
    UnitScore,
    UnitScores,
    code_only_signals,
    prompts_of,
    score_units,
)
from falsetrust.languages.python.redaction import PREPARATION
from falsetrust.records import digest
from falsetrust.study.settings import CallLimits
from falsetrust.util.machine import cache_folder
from falsetrust.util.progress import Progress, silent

log = logging.getLogger(__name__)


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
    price: tuple[float, float] | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    progress: Progress = silent,
) -> Review:
    """Judge each function under `paths`, or those changed since the git revision `diff`.

    With a `diff` of `A...B`, it judges what the commit B has changed since it left A.
    The code is never run. It is sent only to a model or server that this call names.
    """
    gate_file = None if isinstance(gate, Gate) else absolute(gate)
    gate = gate if isinstance(gate, Gate) else load_gate(gate)
    if model is None:
        check_model_of_gate(gate.model, base_url, gate_file or "The gate")
    limits = CallLimits.checked({"max_cost": max_cost, "concurrency": concurrency})
    endpoint = open_judge(model or gate.model, base_url, price, limits)
    if sarif:
        check_sarif_output(Path(sarif))
    paths = [paths] if isinstance(paths, Path | str) else paths
    selection = Selection(paths, diff, tracked_only=tracked_only)
    files = selection.files(exclude, {absolute(file) for file in (gate_file, sarif) if file})
    pieces = [piece for file in files if file.path != gate_file for piece in split_file(file)]
    candidates = [piece for piece in pieces if isinstance(piece, Candidate)]
    findings = [piece for piece in pieces if isinstance(piece, Finding)]
    named = {file.name: file for file in files}
    mismatch = _mismatch(gate, endpoint.name)
    for place in {gate_file, gate_file.resolve()} if gate_file else ():
        if (file := selection.change_to(place)) and not file.is_unchanged():
            mismatch = "The gate itself is part of this change."
            findings.append(Finding(file.name, 1, 1, "gate-mismatch", mismatch))
            named[file.name] = file
    # A server may change what a name stands for, so replies are kept by version too.
    name = digest(endpoint.name, endpoint.model.address, gate.model_versions)
    with _cache(selection) as cache:
        units = [candidate.unit for candidate in candidates]
        hearing = score_units(units, gate.questions, endpoint, cache / name, max_cost, progress)
    findings += [_finding(candidate, hearing, gate, mismatch) for candidate in candidates]
    review = Review(gate, len(files), tuple(sorted(findings, key=_riskiest_first)), hearing.cost)
    if sarif:
        write_sarif(review, Path(sarif), lambda name: selection.hunks(named[name]))
    return review


@contextmanager
def _cache(selection: Selection) -> Iterator[Path]:
    folder = cache_folder() / "checks"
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


def _mismatch(gate: Gate, model: str) -> str | None:
    """Why the gate's promise cannot hold for any function, and what to do."""
    questions = gate.questions
    if model != gate.model:
        return f"The gate was fitted with {gate.model}, not {model}."
    if questions.prompts != prompts_of(code_only_signals(questions.signals)):
        return f"The gate was fitted with other prompts than this falsetrust has. {_refit(gate)}"
    if (questions.preparation, gate.features) != (PREPARATION, stats.RISKY_CALLS):
        why = "The gate was fitted by a falsetrust that prepares code or reads answers differently."
        return f"{why} {_refit(gate)}"
    if gate.language != LANGUAGE:
        return f"The gate is for {gate.language}, not Python."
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


def _finding(
    candidate: Candidate, hearing: UnitScores, gate: Gate, mismatch: str | None
) -> Finding:
    opinion = hearing.opinions[candidate.unit]
    lines = candidate.lines
    notes = [
        prefix + reading.note
        for prefix, view in zip(("", "With its wording muted: "), opinion.readings, strict=False)
        for name, reading in view.items()
        if reading.value is not None
        and reading.note
        and (not prefix or reading.value < (opinion.readings[0][name].value or 0))
    ]
    return Finding(
        candidate.path,
        lines[0],
        lines[-1],
        *_decision(opinion, gate, mismatch),
        function=candidate.function,
        probability=opinion.probability(gate.calibrator.monotone()),
        signals=opinion.lowest,
        reasons=tuple(notes),
    )


def _decision(opinion: UnitScore, gate: Gate, mismatch: str | None) -> tuple[Cause | None, str]:
    if mismatch:
        return "gate-mismatch", mismatch
    if others := opinion.versions - set(gate.model_versions):
        fitted = ", ".join(gate.model_versions)
        return "gate-mismatch", (
            f"The model's version is {min(others)}, and the gate's is {fitted}. If the model has "
            f"changed for good, delete RUN/gate-replies, which has the old replies. {_refit(gate)}"
        )
    if opinion.unit.objection:
        return "suspect-text", opinion.unit.objection
    if opinion.gap:
        return "missing-signal", opinion.gap
    if gate.threshold is None:
        return "no-certificate", "The gate accepts nothing."
    if not opinion.reaches(gate.calibrator, gate.threshold):
        return "below-threshold", f"It is below the gate's threshold of {gate.threshold:.3f}."
    return None, "Accepted at this risk, for code like the gate's tasks."


def _riskiest_first(finding: Finding) -> tuple[object, ...]:
    probability = -1 if finding.probability is None else finding.probability
    # A calibrator that learnt nothing gives every function the same probability.
    stated = [value or 0 for value in finding.signals.values()]
    return finding.accepted, probability, stated, finding.path, finding.line
