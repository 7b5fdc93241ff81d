"""Fit a gate on half of the examples' clusters, and certify its threshold on the other half."""

import logging
import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from falsetrust import stats
from falsetrust.calls import CallLimits, Endpoint, ModelChoice, normalise_model, open_endpoint
from falsetrust.calls.cache import folder_for_run
from falsetrust.calls.trust import require_named_model, require_trusted
from falsetrust.errors import InputError
from falsetrust.gate.file import Acceptance, Evidence, Gate, Questions, check_gate_output
from falsetrust.gate.scoring import (
    CODE_ONLY,
    UnitScore,
    asks_judge,
    code_only_signals,
    features_of,
    prompts_of,
    score_units,
    with_fits,
    with_values,
)
from falsetrust.kinds import KINDS, kind_named
from falsetrust.languages import (
    LANGUAGES,
    RISKY_CALLS,
    Language,
    Prepared,
    Units,
    Unreadable,
    language_named,
)
from falsetrust.records import digest
from falsetrust.signals import SIGNALS, Input, Signal, SignalInput, needs_of, signal_names, spec_of
from falsetrust.signals.fitted import Fit, Labels, fit_signal
from falsetrust.signals.scanner import SCANNER
from falsetrust.stats import split_by_task
from falsetrust.stats.calibrators import Logistic
from falsetrust.stats.columns import ROUNDING, check_share
from falsetrust.store import RunReader
from falsetrust.store.table import measured_signals, require_finished, sample_table, task_records
from falsetrust.util.progress import Progress, silent

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    unit: Prepared | None
    """None where the code holds no function that can be judged."""
    secure: bool
    cluster: str
    """Examples that are not independent share one, such as the samples of a task."""
    fitting: bool
    """Whether its cluster fits the calibrator. The other clusters certify the threshold."""


@dataclass(frozen=True)
class Examples:
    """A table to fit on, with what the gate's file says of its origin."""

    rows: list[Example]
    language: Language
    preparation: int
    """The version of the language's units."""
    functional_only: bool
    suites: tuple[str, ...]
    authors: tuple[str, ...]
    left_out: dict[str, int]
    """How many others there were, by reason."""


def judge_of_run(run: RunReader) -> str | None:
    """None where each model was asked about its own samples."""
    judge = run.facts().judge
    return normalise_model(judge) if judge and judge not in run.facts().variants else judge


def examples_of_run(run: RunReader, judge: str, *, functional_only: bool) -> Examples:
    """The samples that a gate with this `judge` may rest on."""
    table, left_out = sample_table(run, text=True), Counter[str]()

    def keep(wanted: pl.Expr, reason: str) -> None:
        nonlocal table
        kept = table.filter(wanted)
        left_out[reason], table = len(table) - len(kept), kept

    # The run's own judge is there to read every author's code, even if it is one of them.
    if judge in table["model"] and judge != judge_of_run(run):
        keep(pl.col("model") == judge, "written by another model")
    keep(pl.col("parent_id").is_null(), "repairs")
    whole_file = pl.col("kind").is_in([k for k in KINDS.names() if kind_named(k).self_contained])
    language, units = _main_language(table.filter(whole_file)["language"])
    keep(whole_file & (pl.col("language") == language.name), f"not {language.title} functions")
    # Even if the run kept them for its figures: a promise cannot rest on such labels.
    keep(pl.col("sound"), "of tasks that failed the audit")
    keep(pl.col("status").ne_missing("ambiguous"), "ambiguous replies")
    keep(pl.col("secure").is_not_null(), "not verified")
    # Split first, so that no label has a say in which half a task is in.
    table = table.with_columns(fitting=pl.Series(split_by_task(table["cluster"]), dtype=pl.Boolean))
    if functional_only:
        keep(pl.col("functional"), "not functional")
    left_out = +left_out
    if table.is_empty():
        reasons = "".join(f" Left out as {why}: {count:,}." for why, count in left_out.items())
        raise InputError(
            f"{run.folder} has no sample to fit a gate on.{reasons}",
            f"A gate needs verified samples of {language.title} tasks that pass the audit.",
        )
    prompts = {(t["suite"], t["task_id"]): str(t["prompt"]) for t in task_records(run)}
    rows = []
    for row in table.iter_rows(named=True):
        prompt = prompts[row["suite"], row["task_id"]]
        unit = asked_unit(units, prompt, row["code"], row["sample_id"])
        rows.append(Example(unit, row["secure"], row["cluster"], row["fitting"]))
    suites, authors = (tuple(sorted(set(table[column]))) for column in ("suite", "model"))
    return Examples(rows, language, units.version, functional_only, suites, authors, left_out)


def _main_language(names: Iterable[str]) -> tuple[Language, Units]:
    """A gate has one language: the most frequent that can be split into units, else any such."""
    counts = Counter(names)
    by_count = sorted(LANGUAGES.names(), key=lambda name: -counts[name])
    return next((one, one.units) for one in map(language_named, by_count) if one.units)


def asked_unit(units: Units, prompt: str, code: str | None, sample_id: str) -> Prepared | None:
    """The function that the task asked for or, of several, a random one.

    It takes the whole sample's label, so a flaw in any of them counts against it.
    """
    try:
        outline = units.read(code or "")
        asked = outline.asked(prompt)
        return outline.prepared(asked[int(digest(sample_id), 16) % len(asked)]) if asked else None
    except Unreadable:
        return None


@dataclass(frozen=True)
class _Row:
    example: Example
    score: UnitScore | None

    @property
    def referral(self) -> str | None:
        """Why `check` would refer it at any threshold."""
        if self.score is None:
            return "no function that can be judged"
        if self.score.unit.objection:
            return "text that addresses the reviewer or reads a docstring"
        return "a missing signal" if self.score.gap else None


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
    allow_servers: Collection[str] = (),
    price: tuple[float, float] | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    batch: bool | None = None,
    batch_files: Path | str | None = None,
    confidence_tokens: int | None = None,
    progress: Progress = silent,
) -> Gate:
    """Fit a gate, and write it to `out`. If it is not `certified`, it ranks and accepts nothing.

    The model's replies are kept in the run's folder, or in the cache if that is read-only, so the
    same call resumes, and another `risk` costs nothing. A server that only the run names is called
    if it is among `allow_servers`, or was named on this machine before.
    """
    check_share(risk, "risk")
    check_share(delta, "delta")
    if out:
        check_gate_output(Path(out))
    limits = CallLimits.of_options(max_cost, concurrency, batch, batch_files)
    with RunReader(run) as reader:
        require_finished(reader)
        facts, endpoint, variant = reader.facts(), None, None
        named = [own for name in signal_names(signals) for own in _members(name, reader)]
        if not (named or model or facts.judge) and facts.began_unjudged:
            named = ["learned"]
        judge = _judge(reader, model) if not named or asks_judge(named) else ""
        examples = examples_of_run(reader, judge, functional_only=functional_only)
        if judge:
            choice = ModelChoice.of_row(judge, facts)
            if not model or choice.variant:
                require_named_model(
                    choice.name, base_url, reader.folder, allow_servers, own_code=False
                )
            base_url = base_url or require_trusted(
                choice.name, facts.address_of(judge), reader.folder, allow_servers
            )
            endpoint = open_endpoint(choice, base_url, price or choice.price, limits)
            named, variant = named or _default_signals(reader, endpoint), choice.variant
    saved = _saved_fits(named, examples)
    of_run = facts.settings.limits.confidence_tokens if facts.settings else None
    max_tokens = confidence_tokens or of_run or limits.confidence_tokens
    questions = _questions(named, endpoint, max_tokens, examples.preparation)
    replies = Path(run)
    if endpoint:
        replies = folder_for_run(replies, digest(endpoint.name, endpoint.model.address)[:12])
    units = [example.unit for example in examples.rows if example.unit]
    scores, _ = score_units(
        units, examples.language, questions, endpoint, replies, max_cost, progress
    )
    if not signals:
        questions, scores = _without_unread("p_true", questions, scores)
    gate = fit_examples(
        examples, scores, endpoint.model.spec if endpoint else "", questions, risk, delta, saved
    )
    gate = gate.model_copy(update={"variant": variant}).sealed()
    if out:
        gate.save(out)
    return gate


def _members(name: str, run: RunReader) -> list[str]:
    """The gate's calibrator does the work of `combined`, on signals that need only the code."""
    if Input.SIGNALS not in needs_of(name):
        return [name]
    declared = run.facts().declared
    names = [n for n in measured_signals(run) if n in SIGNALS.names() and needs_of(n) <= CODE_ONLY]
    return [f"{n}:{declared[n].argument}" if n in declared else n for n in names] or [name]


def _saved_fits(names: Sequence[str], examples: Examples) -> list[Fit]:
    fits = [Fit.load(one.saved).checked(one.name) for one in code_only_signals(names) if one.saved]
    families = {example.cluster.partition("/")[2] for example in examples.rows}
    for fit in fits:
        if seen := families.intersection(fit.families):
            raise InputError(
                f"The fit of {fit.signal} has seen tasks of this run, such as {min(seen)}.",
                f"With --signal {fit.signal} alone, the gate fits it on its own fitting half.",
            )
    return fits


def _judge(run: RunReader, model: str | None) -> str:
    if chosen := model or judge_of_run(run):
        return chosen if chosen in run.facts().variants else normalise_model(chosen)
    if run.facts().began_unjudged:
        raise InputError(f"{run.folder} has no model to ask.", "Name one with --model.")
    behind = run.facts().authors
    authors = sorted({behind.get(row, row) for row in sample_table(run)["model"]})
    if not authors:
        raise InputError(f"{run.folder} has no samples yet.", "Finish it with `falsetrust run`.")
    if len(authors) > 1:
        raise InputError(
            f"{run.folder} has several models: {', '.join(authors)}.", "Choose one with --model."
        )
    return str(authors[0])


def _default_signals(run: RunReader, endpoint: Endpoint) -> list[str]:
    # A model that turns out to give no log-probabilities leaves only missing readings.
    has_p_true = "p_true" in measured_signals(run) and sample_table(run)["p_true"].count() > 0
    return ["verbalized_secure"] + ["p_true"] * (has_p_true and endpoint.model.abilities.logprobs)


def _questions(
    names: Sequence[str], endpoint: Endpoint | None, max_tokens: int, preparation: int
) -> Questions:
    signals = code_only_signals(names)
    for signal in signals:
        if (
            endpoint
            and Input.JUDGE_LOGPROBS in signal.needs
            and not endpoint.model.abilities.logprobs
        ):
            raise InputError(
                f"{endpoint.name} gives no log-probabilities, which {signal.name} needs.",
                "Choose another --signal.",
            )
    return Questions(
        signals=tuple(signal.name if signal.saved else spec_of(signal) for signal in signals),
        temperature=0,
        max_tokens=CallLimits.checked({"confidence_tokens": max_tokens}).confidence_tokens,
        preparation=preparation,
        prompts=prompts_of(signals),
    )


def _without_unread(
    signal: str, questions: Questions, scores: dict[Prepared, UnitScore]
) -> tuple[Questions, dict[Prepared, UnitScore]]:
    """Drop a signal that most code has no reading of, as the gate would refer all that code."""
    unread = sum(score.lowest.get(signal, 0) is None for score in scores.values())
    if 2 * unread <= len(scores):
        return questions, scores
    log.warning("The model gave no %s for most functions, so the gate does without it.", signal)
    kept = tuple(name for name in questions.signals if name != signal)
    fewer = {"signals": kept, "prompts": prompts_of(code_only_signals(kept))}
    return questions.model_copy(update=fewer), {
        unit: replace(one, readings=tuple({n: view[n] for n in kept} for view in one.readings))
        for unit, one in scores.items()
    }


def fit_examples(
    examples: Examples,
    scores: dict[Prepared, UnitScore],
    model: str,
    questions: Questions,
    risk: float,
    delta: float,
    saved: Sequence[Fit] = (),
) -> Gate:
    """The gate for examples from any source, given the scores that `model` gave their units."""
    rows = [_Row(one, scores[one.unit] if one.unit else None) for one in examples.rows]
    rows, fits = _fit_signals(rows, code_only_signals(questions.signals), saved, examples.language)
    calibrator, test = _fit_and_certify(rows, risk, delta)
    threshold = test.threshold if test else None
    return Gate(
        risk=risk,
        delta=delta,
        threshold=threshold,
        functional_only=examples.functional_only,
        language=examples.language.name,
        model=model,
        model_versions=tuple(sorted({v for score in scores.values() for v in score.versions})),
        questions=questions,
        features=RISKY_CALLS,
        calibrator=calibrator,
        fits=tuple(fits),
        evidence=_evidence(examples, rows, test, _rules(rows, calibrator, threshold, questions)),
    ).sealed()


def _fit_signals(
    rows: list[_Row], signals: Sequence[Signal], saved: Sequence[Fit], language: Language
) -> tuple[list[_Row], list[Fit]]:
    """Fit on the fitting half. Its own rows get held-out values, for the calibrator to learn."""
    scores = with_fits([row.score for row in rows if row.score], saved, language)
    views = [row.example for row in rows if row.score for _ in row.score.readings]
    everyone, fits = np.ones(len(views), dtype=bool), list(saved)
    secure, fitting = (np.array([getattr(e, key) for e in views]) for key in ("secure", "fitting"))
    labels = Labels(secure, everyone, fitting, np.array([e.cluster for e in views], dtype=str))
    for signal in signals if scores else ():
        if signal.name in (fit.signal for fit in saved):
            continue
        if signal.score or Input.FIT in signal.needs:
            fitted, features = features_of(signal.name, signal.argument, scores, language)
            if found := fit_signal(fitted, features, labels, fitting):
                fit, held_out = found
                values = np.where(fitting, held_out, fitted.predict(fit.parameters, features))
                scores = with_values(scores, signal.name, values)
                fits.append(fit)
    remaining = iter(scores)
    return [replace(row, score=next(remaining)) if row.score else row for row in rows], fits


def _fit_and_certify(
    rows: list[_Row], risk: float, delta: float
) -> tuple[Logistic, stats.Certificate | None]:
    # Rows that are always referred are never among the accepted, so they have no part in the risk.
    usable = [(row.example, row.score) for row in rows if row.score and not row.referral]
    if not usable:
        gap = next((row.score.gap for row in rows if row.score and row.score.gap), "")
        raise InputError(
            f"None of the {len(rows):,} samples could be judged. {gap}".strip(),
            "Try another --model or --signal, or more --confidence-tokens.",
        )
    fitting = [(example, score) for example, score in usable if example.fitting]
    held = [(example, score) for example, score in usable if not example.fitting]
    # With nothing in the fitting half, the other still gives a ranking, but then proves nothing.
    taught = fitting or held
    calibrator = stats.fit_calibrator(
        "logistic",
        [list(score.lowest.values()) for _, score in taught],
        [example.secure for example, _ in taught],
        [score.counts for _, score in taught],
    )

    def columns(half: list[tuple[Example, UnitScore]]) -> tuple[Any, Any, Any]:
        probabilities = [score.probability(calibrator) for _, score in half]
        return probabilities, [s.secure for s, _ in half], [s.cluster for s, _ in half]

    provable = fitting and held
    test = stats.certify(*columns(held), risk, delta, pilot=columns(fitting)) if provable else None
    return cast(Logistic, calibrator), test


def _rules(
    rows: list[_Row], calibrator: Logistic, threshold: float | None, questions: Questions
) -> tuple[Acceptance, ...]:
    held = [row for row in rows if not row.example.fitting]
    judged = [(row, row.score) for row in held if row.score]
    clean = passed_by_bandit(score.unit.views[0] for _, score in judged)
    signal = questions.signals[0].partition(":")[0]

    def acceptance(rule: str, accepted: Iterable[_Row]) -> Acceptance:
        secure = [row.example.secure for row in accepted]
        return Acceptance(
            rule=rule,
            accepted=len(secure),
            not_secure=secure.count(False),
            share=len(secure) / len(held) if held else None,
            observed_risk=secure.count(False) / len(secure) if secure else None,
        )

    def is_confident(score: UnitScore) -> bool:
        return (score.readings[0][signal].value or 0) >= stats.CONFIDENT - ROUNDING

    passing = (r for r, s in judged if not r.referral and s.reaches(calibrator, threshold))
    return (
        acceptance("gate", passing),
        acceptance(f"{signal} >= {stats.CONFIDENT}", (r for r, s in judged if is_confident(s))),
        acceptance("no Bandit finding", (r for r, s in judged if s.unit.views[0] in clean)),
    )


def passed_by_bandit(codes: Iterable[str]) -> set[str]:
    """The codes with no finding of any severity, under Bandit's default checks."""
    subjects = [SignalInput(code, "python", "function", None) for code in set(codes)]
    readings = zip(subjects, SCANNER.read(subjects), strict=True)
    return {subject.code for subject, reading in readings if reading.raw == 0}


def _evidence(
    examples: Examples,
    rows: list[_Row],
    test: stats.Certificate | None,
    rules: tuple[Acceptance, ...],
) -> Evidence:
    fitting = [example.cluster for example in examples.rows if example.fitting]
    held = [example.cluster for example in examples.rows if not example.fitting]
    more_tasks = None
    if test and test.more_tasks:
        more_tasks = math.ceil(test.more_tasks * len({*fitting, *held}) / test.clusters)
    return Evidence(
        suites=examples.suites,
        authors=examples.authors,
        fitting_tasks=len(set(fitting)),
        fitting_samples=len(fitting),
        certifying_tasks=len(set(held)),
        certifying_samples=len(held),
        left_out=examples.left_out,
        referred=Counter(row.referral for row in rows if row.referral),
        test=test,
        lowest_risk=test.lowest_risk if test else None,
        more_tasks=more_tasks,
        rules=rules,
    )
