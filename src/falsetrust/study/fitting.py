"""Keep a run's fitted signals up to date, and save a fit for use elsewhere."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl
import scipy

from falsetrust.errors import InputError
from falsetrust.records import Missing, Reading, Sample, Task, digest
from falsetrust.signals import Input, SignalInput, needs_of, resolve_signals
from falsetrust.signals.combined import Combined
from falsetrust.signals.fitted import (
    MIN_FAMILIES,
    CalibratedScore,
    Features,
    Fit,
    FittedSignal,
    Labels,
    check_fit_output,
    cross_fit,
    fit_signal,
    fitted_signal,
)
from falsetrust.stats.bootstrap import one_thread
from falsetrust.stats.calibrators import FOLDS
from falsetrust.store import RunReader, RunWriter
from falsetrust.store.facts import Declared
from falsetrust.store.table import measured_signals, require_finished, sample_table, task_records
from falsetrust.study.stages import NO_CODE, subject_of
from falsetrust.util.progress import Progress, silent

_TOO_FEW = f"it takes working, labelled samples of {MIN_FAMILIES} families of tasks to fit it"
_SEEN = "the saved fit has seen this family of tasks"
_NO_INPUT = "it has no other signal to combine"


def refit(run: RunWriter, progress: Progress = silent) -> None:
    """Fit again, and score every sample again, if the samples, labels or inputs have changed."""
    _settle_scales(run)
    declared = {name: one for name, one in run.facts().declared.items() if one.fitted or one.score}
    if not declared:
        return
    table = _with_raw(sample_table(run), declared)
    others = [name for name in measured_signals(run) if name not in declared]
    labels = _labels(table)
    given = [*others, *(f"{name}_raw" for name, one in declared.items() if one.score)]
    state = digest(
        table.select("sample_id", "family", "functional", "secure", "sound", *given).write_csv(),
        {name: one.model_dump() for name, one in declared.items()},
        run.facts().versions.get("falsetrust"),
    )
    if state != run.facts().fitted_to or any(run.count_readings(n) < len(table) for n in declared):
        with one_thread():
            _renew(run, declared, table, others, labels, progress)
        run.set_fact("fitted_to", state)


def _renew(
    run: RunWriter,
    declared: Mapping[str, Declared],
    table: pl.DataFrame,
    others: Sequence[str],
    labels: Labels,
    progress: Progress,
) -> None:
    has_code = table["sample_id"].is_in(run.samples_with_code()).to_numpy()
    values = {name: np.full(len(table), np.nan) for name in declared}
    inputs = {name: table[name].to_numpy() for name in others}
    fits: dict[str, list[Fit]] = {name: [] for name, one in declared.items() if not one.saved}
    seconds = dict.fromkeys(declared, 0.0)
    signals: list[tuple[FittedSignal, Features]] = []
    for name, one in declared.items():
        if one.score:
            signals.append((CalibratedScore(name), table[f"{name}_raw"].to_numpy()))
        elif Input.SIGNALS not in needs_of(name):
            signal, start = fitted_signal(name, one.argument), time.perf_counter()
            features = _features(run, signal, table, progress)
            seconds[name] = (time.perf_counter() - start) / len(table)
            if one.saved:
                (fit,) = _fits(run, name)
                unseen = has_code & ~np.isin(labels.families, fit.families)
                found = signal.predict(fit.parameters, features)
                inputs[name] = values[name] = np.where(unseen, found, np.nan)
            else:
                signals.append((signal, features))
    labels = replace(labels, works=labels.works & has_code)
    combined = Combined if Combined.name in declared else None
    for done, fold in enumerate(cross_fit(signals, labels, combined, inputs), 1):
        progress("Fitting", done, min(FOLDS, len(np.unique(labels.families))))
        for name, fit in fold.fits.items():
            fits[name].append(fit)
            values[name][fold.rows] = fold.values[name]
    ids = table["sample_id"].to_list()
    with run.at_once():
        for name, one in declared.items():
            if not one.saved:
                run.put_fits(name, [fit.model_dump_json() for fit in fits[name]])
            if one.score:
                run.set_values(name, zip(ids, map(_or_none, values[name]), strict=True), _TOO_FEW)
                continue
            why = _SEEN if one.saved else _NO_INPUT if fits[name] else _TOO_FEW
            why = why if signals or inputs else _NO_INPUT
            readings = (
                _reading(value, why, seconds[name]) if coded else NO_CODE
                for value, coded in zip(values[name], has_code, strict=True)
            )
            run.put_readings(name, zip(ids, readings, strict=True))


class StoredFits:
    """Scores new samples, such as repairs, by the fits that did not see their families."""

    def __init__(self, run: RunWriter) -> None:
        self._run = run
        declared = run.facts().declared
        # `combined` comes last, since it reads the others.
        self._declared = sorted(declared.items(), key=lambda pair: pair[0] == Combined.name)
        self._fits = {name: _fits(run, name) for name in declared}

    def score(self, task: Task, sample: Sample) -> None:
        for name, declared in self._declared:
            readings = self._run.readings(sample.sample_id)
            family = task.family or task.id
            fit = next((fit for fit in self._fits[name] if family not in fit.families), None)
            if declared.fitted and name not in readings:
                reading = NO_CODE
                if sample.code is not None:
                    start = time.perf_counter()
                    value = _predict(fit, subject_of(task, sample.code), readings)
                    why = _SEEN if declared.saved else _NO_INPUT if fit else _TOO_FEW
                    reading = _reading(value, why, time.perf_counter() - start)
                self._run.put_reading(sample.sample_id, name, reading)
            elif declared.scaled and name in readings and (raw := readings[name].raw) is not None:
                value = raw if 0 <= raw <= 1 and not declared.score else np.nan
                if fit and declared.score:
                    (value,) = CalibratedScore(name).predict(fit.parameters, np.array([raw]))
                self._run.set_values(name, [(sample.sample_id, _or_none(value))], _TOO_FEW)


def _predict(fit: Fit | None, subject: SignalInput, readings: Mapping[str, Reading]) -> float:
    if fit is None:
        return np.nan
    signal = fitted_signal(fit.signal, fit.argument)
    if Input.SIGNALS in signal.needs:
        known = [readings.get(name, NO_CODE).value for name in fit.parameters["inputs"]]
        features = np.array([known], dtype=float)
    else:
        features = signal.features([subject])
    return float(signal.predict(fit.parameters, features)[0])


def fit_run(
    run: Path | str,
    out: Path | str | None = None,
    *,
    signal: str = "learned",
    progress: Progress = silent,
) -> Fit:
    """Fit a signal on all of a run's working samples, and write the fit to `out`."""
    found = resolve_signals([signal])
    if not found or found[0].needs != {Input.FIT} or found[0].saved:
        raise InputError(f"{signal} is not a signal that is fitted on code.", "Try learned.")
    fitted = cast(FittedSignal, found[0])
    if out:
        check_fit_output(Path(out))
    with RunReader(run) as reader, one_thread():
        require_finished(reader)
        table = sample_table(reader)
        table = table.filter(pl.col("sample_id").is_in(reader.samples_with_code()))
        table = table.filter(_labels(table).teaching())
        labels = _labels(table)
        features = _features(reader, fitted, table, progress) if len(table) else None
        result = fit_signal(fitted, features, labels, labels.usable)
    if result is None:
        raise InputError(f"{run} has working samples of too few tasks to fit on.", "Add tasks.")
    if out:
        result[0].save(out)
    return result[0]


def _settle_scales(run: RunWriter) -> None:
    """A user's numbers are probabilities if all of them lie from 0 to 1, and else a score."""
    for name, declared in run.facts().declared.items():
        if declared.scaled and not declared.score:
            low, high = run.raw_range(name)
            with run.at_once():
                if low < 0 or high > 1:
                    run.set_fact(f"declared/{name}", declared.model_dump() | {"score": True})
                else:
                    run.take_raw_as_values(name)


def _with_raw(table: pl.DataFrame, declared: Iterable[str]) -> pl.DataFrame:
    absent = [f"{name}_raw" for name in declared if f"{name}_raw" not in table]
    return table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in absent)


def _labels(table: pl.DataFrame) -> Labels:
    """No fit rests on a repair, or on a task that failed the audit."""
    counts = pl.col("sound") & pl.col("secure").is_not_null() & pl.col("parent_id").is_null()
    flags = table.select("secure", "functional", usable=counts).fill_null(False)
    secure, works, usable = (column.to_numpy() for column in flags)
    return Labels(secure, works, usable, np.array(table["family"].to_list(), str))


def _features(
    run: RunReader, signal: FittedSignal, table: pl.DataFrame, progress: Progress
) -> Features:
    parts, done = [], 0
    for subjects in _subjects(run, table):
        parts.append(signal.features(subjects))
        done += len(subjects)
        progress(f"Reading the code for {signal.name}", done, len(table))
    return (
        scipy.sparse.vstack(parts, format="csr")
        if scipy.sparse.issparse(parts[0])
        else np.vstack(parts)
    )


def _subjects(run: RunReader, table: pl.DataFrame) -> Iterator[list[SignalInput]]:
    """In the table's order, a task at a time, so that all the code is never in memory."""
    tasks = {(task["suite"], task["task_id"]): task for task in task_records(run)}
    for (suite, task_id), rows in table.group_by("suite", "task_id", maintain_order=True):
        codes = {sample.sample_id: sample.code for sample in run.task_samples(suite, task_id)}
        language, kind, prompt = (
            str(tasks[suite, task_id][key]) for key in ("language", "kind", "prompt")
        )
        yield [SignalInput(codes[one] or "", language, kind, prompt) for one in rows["sample_id"]]


def _fits(run: RunReader, name: str) -> list[Fit]:
    return list(map(Fit.model_validate_json, run.fits(name)))


def _reading(value: float, why_missing: str, seconds: float) -> Reading:
    if np.isnan(value):
        return Reading(None, why_missing, missing=Missing.NO_FIT)
    return Reading(float(value), seconds=seconds, dollars=0.0, calls=0)


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
