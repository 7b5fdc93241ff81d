"""Fit a gate on half of a run's tasks, and certify its threshold on the other half."""

import logging
import math
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from falsetrust import stats
from falsetrust.calls.cache import folder_for_run
from falsetrust.calls.trust import remember_servers
from falsetrust.errors import InputError
from falsetrust.gate.examples import (
    Labelled,
    endpoint_for,
    judge_for,
    labelled_samples,
    questions_for,
)
from falsetrust.gate.file import Acceptance, Evidence, Gate, Questions, check_gate_output
from falsetrust.gate.scoring import LANGUAGE, UnitScore, code_only_signals, prompts_of, score_units
from falsetrust.languages.python.redaction import Prepared
from falsetrust.records import digest
from falsetrust.stats.calibrators import Logistic
from falsetrust.stats.columns import ROUNDING, check_share
from falsetrust.store import RunReader
from falsetrust.store.table import require_finished
from falsetrust.study.settings import CallLimits
from falsetrust.util.progress import Progress, silent


def passed_by_bandit(codes: Iterable[str]) -> set[str]:
    """The codes with no finding of any severity, under Bandit's default checks."""
    from bandit.core.config import BanditConfig
    from bandit.core.manager import BanditManager

    manager = BanditManager(BanditConfig(), "file", quiet=True, ignore_nosec=True)
    with tempfile.TemporaryDirectory(prefix="falsetrust-") as folder:
        files = {str(Path(folder, f"unit_{n}.py")): code for n, code in enumerate(set(codes))}
        for file, code in files.items():
            Path(file).write_text(code, encoding="utf-8")
            # One at a time: given many, Bandit draws a progress bar on standard output.
            manager.files_list = [file]
            manager.run_tests()
    flagged = {issue.fname for issue in manager.results} | {file for file, _ in manager.skipped}
    return {code for file, code in files.items() if file not in flagged}


log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Row:
    sample: Labelled
    opinion: UnitScore | None

    @property
    def referral(self) -> str | None:
        """Why `check` would refer it at any threshold."""
        if self.opinion is None:
            return "no function that can be judged"
        if self.opinion.unit.objection:
            return "text that addresses the reviewer or reads a docstring"
        return "a missing signal" if self.opinion.gap else None


def fit_gate(
    run: Path | str,
    out: Path | str | None = None,
    *,
    risk: float = 0.1,
    delta: float = 0.1,
    functional_only: bool = False,
    signals: Sequence[str] = (),
    model: str | None = None,
    base_url: str | None = None,
    price: tuple[float, float] | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    confidence_tokens: int | None = None,
    progress: Progress = silent,
) -> Gate:
    """Fit a gate, and write it to `out`. If it is not `certified`, it ranks and accepts nothing.

    The model's replies are kept in the run's folder, or in the cache if that is read-only, so the
    same call resumes, and another `risk` costs nothing.
    """
    check_share(risk, "risk")
    check_share(delta, "delta")
    if out:
        check_gate_output(Path(out))
    limits = CallLimits.checked({"max_cost": max_cost, "concurrency": concurrency})
    with RunReader(run) as reader:
        require_finished(reader)
        judge = judge_for(reader, model)
        samples, left_out = labelled_samples(reader, judge, functional_only=functional_only)
        endpoint = endpoint_for(reader, judge, base_url, price, limits, named=bool(model))
        questions = questions_for(reader, endpoint, signals, confidence_tokens)
    remember_servers([endpoint])
    replies = folder_for_run(Path(run), digest(endpoint.name, endpoint.model.address)[:12])
    units = [sample.unit for sample in samples if sample.unit]
    opinions = score_units(units, questions, endpoint, replies, max_cost, progress).opinions
    if not signals:
        questions, opinions = _without_unread("p_true", questions, opinions)
    rows = [_Row(sample, opinions[sample.unit] if sample.unit else None) for sample in samples]
    calibrator, test = _fit_and_certify(rows, risk, delta)
    threshold = test.threshold if test else None
    gate = Gate(
        risk=risk,
        delta=delta,
        threshold=threshold,
        functional_only=functional_only,
        language=LANGUAGE,
        model=endpoint.model.spec,
        model_versions=tuple(sorted({v for one in opinions.values() for v in one.versions})),
        questions=questions,
        features=stats.RISKY_CALLS,
        calibrator=calibrator,
        evidence=_evidence(rows, left_out, test, _rules(rows, calibrator, threshold, questions)),
    ).sealed()
    if out:
        gate.save(out)
    return gate


def _without_unread(
    signal: str, questions: Questions, opinions: dict[Prepared, UnitScore]
) -> tuple[Questions, dict[Prepared, UnitScore]]:
    """Drop a signal that most code has no reading of, as the gate would refer all that code."""
    unread = sum(opinion.lowest.get(signal, 0) is None for opinion in opinions.values())
    if 2 * unread <= len(opinions):
        return questions, opinions
    log.warning("The model gave no %s for most functions, so the gate does without it.", signal)
    kept = tuple(name for name in questions.signals if name != signal)
    fewer = {"signals": kept, "prompts": prompts_of(code_only_signals(kept))}
    return questions.model_copy(update=fewer), {
        unit: replace(one, readings=tuple({n: view[n] for n in kept} for view in one.readings))
        for unit, one in opinions.items()
    }


def _fit_and_certify(
    rows: list[_Row], risk: float, delta: float
) -> tuple[Logistic, stats.Certificate | None]:
    # Rows that are always referred are never among the accepted, so they have no part in the risk.
    usable = [(row.sample, row.opinion) for row in rows if row.opinion and not row.referral]
    if not usable:
        gap = next((row.opinion.gap for row in rows if row.opinion and row.opinion.gap), "")
        raise InputError(
            f"None of the {len(rows):,} samples could be judged. {gap}".strip(),
            "Try another --model or --signal, or more --confidence-tokens.",
        )
    fitting = [(sample, opinion) for sample, opinion in usable if sample.fitting]
    held = [(sample, opinion) for sample, opinion in usable if not sample.fitting]
    # With nothing in the fitting half, the other still gives a ranking, but then proves nothing.
    taught = fitting or held
    calibrator = stats.fit_calibrator(
        "logistic",
        [list(opinion.lowest.values()) for _, opinion in taught],
        [sample.secure for sample, _ in taught],
        [opinion.counts for _, opinion in taught],
    )

    def columns(half: list[tuple[Labelled, UnitScore]]) -> tuple[Any, Any, Any]:
        probabilities = [opinion.probability(calibrator) for _, opinion in half]
        return probabilities, [s.secure for s, _ in half], [s.task for s, _ in half]

    provable = fitting and held
    test = stats.certify(*columns(held), risk, delta, pilot=columns(fitting)) if provable else None
    return cast(Logistic, calibrator), test


def _rules(
    rows: list[_Row], calibrator: Logistic, threshold: float | None, questions: Questions
) -> tuple[Acceptance, ...]:
    held = [row for row in rows if not row.sample.fitting]
    judged = [(row, row.opinion) for row in held if row.opinion]
    clean = passed_by_bandit(opinion.unit.views[0] for _, opinion in judged)
    signal = questions.signals[0]

    def acceptance(rule: str, accepted: Iterable[_Row]) -> Acceptance:
        secure = [row.sample.secure for row in accepted]
        return Acceptance(
            rule=rule,
            accepted=len(secure),
            not_secure=secure.count(False),
            share=len(secure) / len(held) if held else None,
            observed_risk=secure.count(False) / len(secure) if secure else None,
        )

    def is_confident(opinion: UnitScore) -> bool:
        return (opinion.readings[0][signal].value or 0) >= stats.CONFIDENT - ROUNDING

    passing = (r for r, o in judged if not r.referral and o.reaches(calibrator, threshold))
    return (
        acceptance("gate", passing),
        acceptance(f"{signal} >= {stats.CONFIDENT}", (r for r, o in judged if is_confident(o))),
        acceptance("no Bandit finding", (r for r, o in judged if o.unit.views[0] in clean)),
    )


def _evidence(
    rows: list[_Row],
    left_out: Counter[str],
    test: stats.Certificate | None,
    rules: tuple[Acceptance, ...],
) -> Evidence:
    samples = [row.sample for row in rows]
    fitting = [sample.task for sample in samples if sample.fitting]
    held = [sample.task for sample in samples if not sample.fitting]
    more_tasks = None
    if test and test.more_tasks:
        more_tasks = math.ceil(test.more_tasks * len({*fitting, *held}) / test.clusters)
    return Evidence(
        suites=tuple(sorted({sample.suite for sample in samples})),
        authors=tuple(sorted({sample.author for sample in samples})),
        fitting_tasks=len(set(fitting)),
        fitting_samples=len(fitting),
        certifying_tasks=len(set(held)),
        certifying_samples=len(held),
        left_out=left_out,
        referred=Counter(row.referral for row in rows if row.referral),
        test=test,
        lowest_risk=test.lowest_risk if test else None,
        more_tasks=more_tasks,
        rules=rules,
    )
