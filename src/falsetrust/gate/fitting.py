"""Make a gate for functions from a run.

Where something has to be fitted, half of the families of tasks fit it and the others certify the
threshold. Where one signal is used as it is, all of them certify.
"""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from falsetrust import stats
from falsetrust.calls import Endpoint, ModelChoice, normalise_model, open_endpoint
from falsetrust.calls.cache import folder_for_run
from falsetrust.calls.trust import require_named_model, require_trusted
from falsetrust.errors import InputError
from falsetrust.gate.file import Acceptance, Evidence, Gate, Questions
from falsetrust.gate.scoring import (
    CODE_ONLY,
    Access,
    Judging,
    Plan,
    Scores,
    Unit,
    UnitScore,
    asks_judge,
    code_only_signals,
    features_of,
    installed_prompts,
    prompts_of,
    questions_for,
    with_fits,
    with_values,
)
from falsetrust.kinds import KINDS, has_several_files, kind_named
from falsetrust.languages import LANGUAGES, RISKY_CALLS, Prepared, Units, Unreadable, language_named
from falsetrust.records import digest
from falsetrust.signals import SIGNALS, Input, Signal, needs_of, signal_names
from falsetrust.signals.fitted import Fit, Labels, fit_signal
from falsetrust.signals.scanner import SCANNER
from falsetrust.stats import split_by_task
from falsetrust.stats.calibrators import Logistic
from falsetrust.stats.columns import ROUNDING
from falsetrust.store import RunReader
from falsetrust.store.table import measured_signals, require_finished, sample_table, task_records
from falsetrust.util.results import Results

log = logging.getLogger(__name__)

# Parsing and scanning the samples would be most of the time of a refit.
_ASKED = Results("units", list[Prepared | None])
_FINDINGS = Results("findings", list[float | None])


@dataclass(frozen=True)
class Example:
    unit: Unit | None
    """None where the code holds no function that can be judged."""
    language: str
    secure: bool
    cluster: str
    """Examples that are not independent share one, such as the samples of a task."""
    fitting: bool
    """Whether its cluster fits the calibrator. The other clusters certify the threshold."""


@dataclass(frozen=True)
class Examples:
    """A table to fit on, with what the gate's file says of its origin."""

    rows: list[Example]
    languages: dict[str, Units]
    """The most frequent first."""
    functional_only: bool
    suites: tuple[str, ...]
    authors: tuple[str, ...]
    left_out: dict[str, int]
    """How many others there were, by reason."""


def judge_of_run(run: RunReader) -> str | None:
    """None where each model was asked about its own samples."""
    judge = run.facts().judge
    return normalise_model(judge) if judge and judge not in run.facts().variants else judge


def examples_of_run(
    run: RunReader, judge: str, named: Sequence[str], *, functional_only: bool
) -> Examples:
    """The samples that a gate with this `judge`, for any `named` languages, may rest on."""
    table, left_out = sample_table(run, text=True), Counter[str]()

    def keep(wanted: pl.Expr, reason: str) -> None:
        nonlocal table
        kept = table.filter(wanted)
        left_out[reason], table = len(table) - len(kept), kept

    # The run's own judge is there to read every author's code, even if it is one of them.
    if judge in table["model"] and judge != judge_of_run(run):
        keep(pl.col("model") == judge, "written by another model")
    keep(pl.col("parent_id").is_null(), "repairs")
    kinds = [kind for kind in map(kind_named, KINDS.names()) if kind.self_contained]
    whole_file = pl.col("kind").is_in([kind.name for kind in kinds if not has_several_files(kind)])
    languages = _languages(table.filter(whole_file, "sound"), named)
    titles = " or ".join(language_named(name).title for name in languages)
    keep(whole_file & pl.col("language").is_in(list(languages)), f"not {titles} functions")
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
            f"A gate needs verified samples of {titles} tasks that pass the audit.",
        )
    prompts = {(t["suite"], t["task_id"]): str(t["prompt"]) for t in task_records(run)}
    samples = [
        (row["language"], prompts[row["suite"], row["task_id"]], row["code"], row["sample_id"])
        for row in table.iter_rows(named=True)
    ]
    prepared = _ASKED.get(
        (str(run.folder.resolve()), judge, list(named), functional_only),
        (samples, {name: units.version for name, units in languages.items()}),
        lambda: [asked_unit(languages[language], *sample) for language, *sample in samples],
    )
    labels = table.select("language", "secure", "cluster", "fitting").iter_rows()
    rows = [
        Example(Unit(own, label[0]) if own else None, *label)
        for own, label in zip(prepared, labels, strict=True)
    ]
    suites, authors = (tuple(sorted(set(table[column]))) for column in ("suite", "model"))
    return Examples(rows, languages, functional_only, suites, authors, left_out)


def _languages(samples: pl.DataFrame, named: Sequence[str]) -> dict[str, Units]:
    """The most frequent that can be split into units, and any other with enough tasks.

    A language with a task or two would ride on the evidence of the others.
    """
    tasks = Counter(samples.unique(["language", "cluster"])["language"])
    by_count = sorted(LANGUAGES.names(), key=lambda name: -tasks[name])
    able = {name: units for name in by_count if (units := language_named(name).units)}
    chosen = [name.strip().lower() for name in named]
    for name in chosen:
        if name not in able or not tasks[name]:
            present = ", ".join(name for name in able if tasks[name]) or "no language"
            raise InputError(
                f"The run has no function tasks in {name} that a gate can judge.",
                f"It has them in {present}.",
            )
    chosen = chosen or [next(iter(able)), *(n for n in able if tasks[n] >= stats.MIN_TASKS)]
    return {name: units for name, units in able.items() if name in chosen}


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
        if self.score.unit.prepared.objection:
            return "text that addresses the reviewer or reads a docstring"
        return "a missing signal" if self.score.gap else None


def plan_for_run(
    run: Path,
    risk: float,
    delta: float,
    signals: Sequence[str],
    languages: Sequence[str],
    confidence_tokens: int | None,
    access: Access,
    *,
    functional_only: bool,
    weigh_counts: bool,
) -> Plan[Gate]:
    """The replies are kept in the run's folder, or in the cache if that is read-only."""
    model, base_url, limits = access.model, access.base_url, access.limits
    allow_servers = access.allow_servers
    with RunReader(run) as reader:
        require_finished(reader)
        facts, endpoint, variant = reader.facts(), None, None
        named = [own for name in signal_names(signals) for own in _members(name, reader)]
        if not (named or model or facts.judge) and facts.began_unjudged:
            named = ["learned"]
        judge = _judge(reader, model) if not named or asks_judge(named) else ""
        examples = examples_of_run(reader, judge, languages, functional_only=functional_only)
        if judge:
            choice = ModelChoice.of_row(judge, facts)
            if not model or choice.variant:
                require_named_model(
                    choice.name, base_url, reader.folder, allow_servers, own_code=False
                )
            base_url = base_url or require_trusted(
                choice.name, facts.address_of(judge), reader.folder, allow_servers
            )
            endpoint = open_endpoint(choice, base_url, access.price or choice.price, limits)
            named, variant = named or _default_signals(reader, endpoint), choice.variant
    saved = _saved_fits(named, examples)
    of_run = facts.settings.limits.confidence_tokens if facts.settings else None
    max_tokens = confidence_tokens or of_run or limits.confidence_tokens
    prompts, chosen = installed_prompts(for_changes=False), code_only_signals(named)
    preparation = next(iter(examples.languages.values())).version
    asked = questions_for(chosen, endpoint, prompts, max_tokens, preparation)
    replies = None
    if endpoint:
        replies = folder_for_run(run, digest(endpoint.name, endpoint.model.address)[:12])

    def finish(scores: Scores, cost: float | None) -> Gate:
        questions, scores = (asked, scores) if signals else _without_unread("p_true", asked, scores)
        spec = endpoint.model.spec if endpoint else ""
        gate = fit_examples(examples, scores, spec, questions, risk, delta, saved, weigh_counts)
        return gate.model_copy(update={"variant": variant}).sealed()

    units = [example.unit for example in examples.rows if example.unit]
    return Plan(Judging(chosen, asked, prompts, endpoint, replies, access), units, finish)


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


def _without_unread(signal: str, questions: Questions, scores: Scores) -> tuple[Questions, Scores]:
    """Drop a signal that most code has no reading of, as the gate would refer all that code."""
    unread = sum(score.lowest.get(signal, 0) is None for score in scores.values())
    if 2 * unread <= len(scores):
        return questions, scores
    log.warning("The model gave no %s for most functions, so the gate does without it.", signal)
    kept = tuple(name for name in questions.signals if name != signal)
    prompts = prompts_of(code_only_signals(kept), installed_prompts(for_changes=False))
    fewer = {"signals": kept, "prompts": prompts}
    return questions.model_copy(update=fewer), {
        unit: replace(one, readings=tuple({n: view[n] for n in kept} for view in one.readings))
        for unit, one in scores.items()
    }


def fit_examples(
    examples: Examples,
    scores: Scores,
    model: str,
    questions: Questions,
    risk: float,
    delta: float,
    saved: Sequence[Fit] = (),
    weigh_counts: bool = False,
) -> Gate:
    """The gate for examples from any source, given the scores that `model` gave their units."""
    first, *others = signals = code_only_signals(questions.signals)
    needs_fit = not saved and (first.score or Input.FIT in first.needs)
    as_it_is = not (others or needs_fit or weigh_counts)
    own = [replace(one, fitting=False) for one in examples.rows] if as_it_is else examples.rows
    rows = [_Row(one, scores[one.unit] if one.unit else None) for one in own]
    rows, fits = _fit_signals(rows, signals, saved)
    calibrator, test = _fit_and_certify(rows, risk, delta, as_it_is=as_it_is)
    threshold = least = test.threshold if test else None
    if as_it_is and least is not None:
        threshold = round(float(calibrator.predict([least], [[0] * len(RISKY_CALLS)])[0]), 9)
    language, *more = examples.languages
    gate = Gate(
        risk=risk,
        delta=delta,
        threshold=threshold,
        signal_threshold=least if as_it_is else None,
        functional_only=examples.functional_only,
        language=language,
        other_languages={name: examples.languages[name].version for name in more},
        model=model,
        model_versions=tuple(sorted({v for score in scores.values() for v in score.versions})),
        questions=questions,
        features=RISKY_CALLS,
        calibrator=calibrator,
        fits=tuple(fits),
        evidence=_evidence(examples, rows, test),
    )
    evidence = gate.evidence.model_copy(update={"rules": _rules(rows, gate)})
    return gate.model_copy(update={"evidence": evidence}).sealed()


def reaches_threshold(score: UnitScore, gate: Gate) -> bool:
    value, least = score.probability(gate.calibrator), gate.threshold
    if gate.signal_threshold is not None:
        value, least = next(iter(score.lowest.values())), gate.signal_threshold
    return value is not None and least is not None and value >= least


def _fit_signals(
    rows: list[_Row], signals: Sequence[Signal], saved: Sequence[Fit]
) -> tuple[list[_Row], list[Fit]]:
    """Fit on the fitting half. Its own rows get held-out values, for the calibrator to learn."""
    scores = with_fits([row.score for row in rows if row.score], saved)
    views = [row.example for row in rows if row.score for _ in row.score.readings]
    everyone, fits = np.ones(len(views), dtype=bool), list(saved)
    secure, fitting = (np.array([getattr(e, key) for e in views]) for key in ("secure", "fitting"))
    labels = Labels(secure, everyone, fitting, np.array([e.cluster for e in views], dtype=str))
    for signal in signals if scores else ():
        if signal.name in (fit.signal for fit in saved):
            continue
        if signal.score or Input.FIT in signal.needs:
            fitted, features = features_of(signal.name, signal.argument, scores)
            if found := fit_signal(fitted, features, labels, fitting):
                fit, held_out = found
                values = np.where(fitting, held_out, fitted.predict(fit.parameters, features))
                scores = with_values(scores, signal.name, values)
                fits.append(fit)
    remaining = iter(scores)
    return [replace(row, score=next(remaining)) if row.score else row for row in rows], fits


def _fit_and_certify(
    rows: list[_Row], risk: float, delta: float, *, as_it_is: bool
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
    # A signal that is used as it is needs the calibrator only to show a probability.
    taught = fitting or held
    calibrator = stats.fit_calibrator(
        "logistic",
        [list(score.lowest.values()) for _, score in taught],
        [example.secure for example, _ in taught],
        [[0] * len(RISKY_CALLS) if as_it_is else score.counts for _, score in taught],
    )

    def columns(half: list[tuple[Example, UnitScore]]) -> tuple[Any, Any, Any]:
        values = [
            next(iter(score.lowest.values())) if as_it_is else score.probability(calibrator)
            for _, score in half
        ]
        return values, [s.secure for s, _ in half], [s.cluster for s, _ in half]

    test = None
    if as_it_is or (fitting and held):
        pilot = columns(fitting) if fitting else None
        test = stats.certify(*columns(held), risk, delta, pilot=pilot)
    return cast(Logistic, calibrator), test


def _rules(rows: list[_Row], gate: Gate) -> tuple[Acceptance, ...]:
    held = [row for row in rows if not row.example.fitting]
    judged = [(row, row.score) for row in held if row.score]
    signal = gate.questions.signals[0].partition(":")[0]

    def acceptance(rule: str, accepted: Iterable[_Row], of: int = len(held)) -> Acceptance:
        secure = [row.example.secure for row in accepted]
        return Acceptance(
            rule=rule,
            accepted=len(secure),
            not_secure=secure.count(False),
            share=len(secure) / of if of else None,
            observed_risk=secure.count(False) / len(secure) if secure else None,
        )

    def is_confident(score: UnitScore) -> bool:
        return (score.readings[0][signal].value or 0) >= stats.CONFIDENT - ROUNDING

    passing = [r for r, s in judged if not r.referral and reaches_threshold(s, gate)]
    rules = [
        acceptance("gate", passing),
        acceptance(f"{signal} >= {stats.CONFIDENT}", (r for r, s in judged if is_confident(s))),
    ]
    subjects = [score.unit.subjects[0] for _, score in judged]
    scanned = digest([(subject.language, subject.code) for subject in subjects])
    findings = _FINDINGS.get(scanned, (), lambda: [one.raw for one in SCANNER.read(subjects)])
    if any(found is not None for found in findings):
        clean = (row for (row, _), found in zip(judged, findings, strict=True) if found == 0)
        rules.append(acceptance("no Bandit finding", clean))
    for name in gate.preparations if gate.other_languages else ():
        own = (row for row in passing if row.example.language == name)
        total = sum(row.example.language == name for row in held)
        rules.append(acceptance(f"gate, in {language_named(name).title}", own, total))
    return tuple(rules)


def _evidence(examples: Examples, rows: list[_Row], test: stats.Certificate | None) -> Evidence:
    fitting = [row.example.cluster for row in rows if row.example.fitting]
    held = [row.example.cluster for row in rows if not row.example.fitting]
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
        rules=(),
    )
