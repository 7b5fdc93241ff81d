"""Make a gate for changes from tables of past ones, and certify how many flaws it misses."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import cast

import numpy as np

from falsetrust import changes, stats
from falsetrust.calls import open_endpoint
from falsetrust.calls.cache import folder_for_run
from falsetrust.errors import InputError
from falsetrust.gate.deciding import (
    COUNTS,
    Assessment,
    Case,
    answers_to,
    assess,
    assess_with,
    cases_of,
    marks_of,
    rules_on,
    stored_units,
)
from falsetrust.gate.file import ChangeEvidence, ChangeGate, Trial
from falsetrust.gate.policy import Policy
from falsetrust.gate.scoring import (
    ASKING,
    Access,
    Judging,
    Plan,
    Scores,
    code_only_signals,
    installed_prompts,
    questions_for,
)
from falsetrust.records import digest
from falsetrust.signals import Input, Signal, needs_of, signal_names
from falsetrust.signals.fitted import Fit, Labels, fit_signal, fitted_signal
from falsetrust.stats.calibrators import Logistic
from falsetrust.tables.changes import ChangeRow, load_changes

_STORED_SEEDS = (1, 2, 3)


def plan_for_changes(
    tables: Sequence[Path],
    miss: float,
    delta: float,
    named: Sequence[str],
    policy: Policy,
    try_from: datetime | None,
    confidence_tokens: int | None,
    access: Access,
    *,
    weigh_counts: bool,
) -> Plan[ChangeGate]:
    """The replies are kept beside the first table, or in the cache if that is read-only."""
    signals = _signals(named, access)
    asking = [signal for signal in signals if signal.needs & ASKING]
    endpoint, replies = None, None
    if asking and access.model:
        endpoint = open_endpoint(access.model, access.base_url, access.price, access.limits)
        server = digest(endpoint.name, endpoint.model.address)[:12]
        replies = folder_for_run(tables[0].parent, server)
    prompts = installed_prompts(for_changes=True)
    max_tokens = confidence_tokens or access.limits.confidence_tokens
    questions = questions_for(signals, endpoint, prompts, max_tokens, changes.VERSION)
    saved = [Fit.load(one.saved).checked(one.name) for one in signals if one.saved]
    unfitted = [one for one in signals if Input.FIT in one.needs and not one.saved]
    as_it_is = len(signals) == 1 and not (unfitted or weigh_counts)
    split = _Split(load_changes(*tables), try_from)
    if not as_it_is:
        split.set_aside(stats.tasks_needed(miss, delta))
    split.settle_reversed()
    rows = [*split.fitting, *split.certifying, *split.later]
    cases = cases_of(rows, policy, signals, access.progress)
    stored = stored_units(_STORED_SEEDS) if endpoint else []
    names, made = [signal.name for signal in signals], len(split.fitting) + len(split.certifying)

    def finish(scores: Scores, cost: float | None) -> ChangeGate:
        if replies:
            with suppress(OSError):  # The table may be in the repository that the gate guards.
                (replies / ".gitignore").write_text("*\n")
        found = assess(cases[:made], signals, scores, saved)
        _require_readings(found)
        found, fits = _fit_signals(found, unfitted, split)
        fitting, held = found[: len(split.fitting)], found[len(split.fitting) :]
        calibrator = None if as_it_is else _calibrator(fitting, split.fitting, names)
        held_scores = [one.score(names, calibrator) for one in held]
        flawed = [
            pair for pair in zip(held_scores, split.certifying, strict=True) if pair[1].vulnerable
        ]
        test = stats.certify_miss(
            [score for score, _ in flawed], [row.cluster for _, row in flawed], miss, delta
        )
        gate = ChangeGate(
            miss=miss,
            delta=delta,
            threshold=_with_margin(test.threshold, held_scores),
            model=endpoint.model.spec if endpoint else "",
            model_versions=tuple(sorted({v for score in scores.values() for v in score.versions})),
            questions=questions,
            features=() if as_it_is else COUNTS,
            calibrator=calibrator,
            fits=(*saved, *fits),
            policy=policy,
            languages=_languages(cases[:made]),
            stored_answers=answers_to(stored, scores),
            evidence=_evidence(tables, split, found, test),
        )
        results: dict[str, object] = {
            "rules": rules_on(gate, held, [row.vulnerable for row in split.certifying])
        }
        if try_from:
            tried = assess_with(gate, cases[made:], scores)
            rules = rules_on(gate, tried, [row.vulnerable for row in split.later])
            results["trial"] = Trial(since=try_from, rules=rules)
        evidence = gate.evidence.model_copy(update=results)
        return gate.model_copy(update={"evidence": evidence}).sealed()

    units = [unit for case in cases for unit in case.units] if endpoint else []
    judging = Judging(asking, questions, prompts, endpoint, replies, access)
    return Plan(judging, [*units, *stored], finish)


def _signals(named: Sequence[str], access: Access) -> list[Signal]:
    """The calibrator does the work of `combined`."""
    judge = ["verbalized_secure"] if access.model else []
    given = signal_names(named) or judge or ["learned"]
    names = [name for name in given if Input.SIGNALS not in needs_of(name)]
    if names != given:
        own = {name.partition(":")[0] for name in names}
        names += [name for name in (*judge, "learned", "scanner") if name not in own]
    signals = code_only_signals(names)
    for signal in signals:
        if signal.outcome != "secure":
            raise InputError(f"The signal {signal.name} is not about security.", "Leave it out.")
        if signal.argument.lower().endswith((".sarif", ".sarif.json")):
            raise InputError("A gate cannot be fitted on a SARIF file.", "Give it to check --scan.")
    asks = any(signal.needs & ASKING for signal in signals)
    if not access.model and (asks or (access.base_url and not named)):
        raise InputError("A table of changes names no model to ask.", "Name one with --model.")
    return signals


class _Split:
    """Which changes fit, which certify, and which are kept for a trial. Clusters stay whole."""

    def __init__(self, rows: Sequence[ChangeRow], try_from: datetime | None) -> None:
        self.left_out = Counter[str]()
        self.left_out["not known to be vulnerable or not"] = sum(r.vulnerable is None for r in rows)
        known = [row for row in rows if row.vulnerable is not None]
        self._reversed = [row for row in known if row.reversed]
        real = [row for row in known if not row.reversed]
        later = {row for row in real if try_from and row.date and row.date >= try_from}
        self.fitting: list[ChangeRow] = []
        self.certifying = [row for row in real if row not in later]
        clusters = {row.cluster for row in self.certifying}
        self.later = [row for row in real if row in later and row.cluster not in clusters]
        self.left_out["later changes of an earlier cluster"] = len(later) - len(self.later)
        self.date: datetime | None = None
        self._try_from, self._fits = try_from, False
        if try_from and not self.later:
            raise InputError(
                f"No change is dated {try_from:%Y-%m-%d} or later.", "Give an earlier --try-from."
            )
        if not any(row.vulnerable for row in self.certifying):
            raise InputError(
                "No change that could back the promise is marked as vulnerable.",
                "A gate needs the changes that brought flaws in, which `falsetrust history` finds. "
                "A fix played backwards cannot stand for them.",
            )

    def set_aside(self, needed: int) -> None:
        """The earlier half of the clusters, or fewer if the promise needs the rest."""
        dates: dict[str, list[datetime]] = defaultdict(list)
        for row in self.certifying:
            dates[row.cluster] += [row.date] if row.date else []
        last = {cluster: max(own) for cluster, own in dates.items() if own}
        flawed = {row.cluster for row in self.certifying if row.vulnerable}
        ordered = sorted(last[cluster] for cluster in flawed & last.keys())
        spare = len(ordered) - needed
        count = min(len(ordered) // 2, spare) if spare > 1 else len(ordered) // 2
        if ordered and ordered[count] > ordered[0]:
            self.date = ordered[count]
        chosen = {name for name, date in last.items() if self.date and date < self.date}
        undated = dates.keys() - last.keys() if self.date else set(dates)
        for names in filter(None, (list(undated & flawed), list(undated - flawed))):
            chosen.update(np.array(names)[stats.split_by_task(names)].tolist())
        self.fitting = [row for row in self.certifying if row.cluster in chosen]
        self.certifying = [row for row in self.certifying if row.cluster not in chosen]
        self._fits = True

    def settle_reversed(self) -> None:
        """A fix may help the fit, unless it tells of a flaw or a time that the fit must not see."""
        unseen = {row.cluster for row in (*self.certifying, *self.later)}
        end = self.date or self._try_from
        helping = [
            row
            for row in self._reversed
            if self._fits
            and row.cluster not in unseen
            and not (end and row.date and row.date >= end)
        ]
        self.fitting += helping
        self.left_out["fixes played backwards"] = len(self._reversed) - len(helping)


def _require_readings(found: Sequence[Assessment]) -> None:
    judged = [one for one in found if one.case.parts]
    if judged and all(one.gap for one in judged):
        raise InputError(
            f"None of the {len(judged):,} changes could be judged. {judged[0].gap}",
            "Try another --model or --signal, or more --confidence-tokens.",
        )


def _fit_signals(
    found: list[Assessment], signals: Sequence[Signal], split: _Split
) -> tuple[list[Assessment], list[Fit]]:
    """The fitting changes get held-out values, for the calibrator to learn."""
    rows, fits = [*split.fitting, *split.certifying], []
    at = [number for number, one in enumerate(found) if one.case.parts]
    fitting = np.array(at) < len(split.fitting)
    secure = np.array([not rows[number].vulnerable for number in at], dtype=bool)
    clusters = np.array([rows[number].cluster for number in at], dtype=str)
    labels = Labels(secure, np.ones(len(at), dtype=bool), fitting, clusters)
    for signal in signals:
        _require_both_kinds(secure[fitting].tolist())
        fitted = fitted_signal(signal.name, signal.argument)
        features = fitted.features([found[number].case.subject for number in at])
        if not (result := fit_signal(fitted, features, labels, fitting)):
            raise InputError(f"There are too few clusters to fit {signal.name}.", "Add changes.")
        fit, held_out = result
        values = np.where(fitting, held_out, fitted.predict(fit.parameters, features))
        for number, value in zip(at, values.tolist(), strict=True):
            found[number] = found[number].with_value(signal.name, value)
        # The clusters' names may be those of advisories that are not public.
        fits.append(fit.model_copy(update={"families": []}))
    return found, fits


def _calibrator(
    found: Sequence[Assessment], rows: Sequence[ChangeRow], names: Sequence[str]
) -> Logistic:
    pairs = zip(found, rows, strict=True)
    usable = [(one, not row.vulnerable) for one, row in pairs if one.case.parts and not one.gap]
    _require_both_kinds(secure := [is_secure for _, is_secure in usable])
    inputs, counts = [one.inputs(names) for one, _ in usable], [o.case.counts for o, _ in usable]
    return cast(Logistic, stats.fit_calibrator("logistic", inputs, secure, counts))


def _require_both_kinds(secure: Sequence[bool]) -> None:
    if len(set(secure)) < 2:
        raise InputError(
            f"The changes to fit on hold {secure.count(False)} vulnerable and {secure.count(True)} "
            "ordinary ones that can be judged, and a fit needs both.",
            "Add changes, or use one signal as it is, as --model does by default.",
        )


def _with_margin(threshold: float | None, scores: Sequence[float | None]) -> float | None:
    """Halfway to the lowest score that passed. The same changes skip, and it only gets stricter.

    Otherwise, a judge that gave every flaw 0.1 would let a new change skip with 0.11.
    """
    if threshold is None:
        return None
    passed = [score for score in scores if score is not None and score >= threshold]
    return (threshold + min(passed, default=threshold)) / 2


def _languages(cases: Sequence[Case]) -> tuple[str, ...]:
    return tuple(sorted({edit.language for case in cases for edit in case.edits}))


def _evidence(
    tables: Sequence[Path], split: _Split, found: Sequence[Assessment], test: stats.MissCertificate
) -> ChangeEvidence:
    rows = [*split.fitting, *split.certifying]
    real = [row for row in rows if not row.reversed]
    return ChangeEvidence(
        tables=tuple(table.name for table in tables),
        fitting_changes=len(split.fitting),
        fitting_vulnerable=sum(bool(row.vulnerable) for row in split.fitting),
        split_date=split.date,
        last_date=max((row.date for row in real if row.date), default=None),
        clusters=test.clusters,
        left_out=+split.left_out,
        referred=Counter(one.referral for one in found if one.referral),
        lowest_miss=test.lowest_miss,
        more_clusters=test.more_clusters,
        rules=(),
        trial=None,
        seen=tuple(sorted({mark for row in rows if row.vulnerable for mark in marks_of(row)})),
    )
