"""The calibrator that says which samples to repair, and when a repair is good enough."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from falsetrust import stats
from falsetrust.confidence import is_conditional
from falsetrust.errors import InputError
from falsetrust.report.runs import STATED
from falsetrust.stats.calibrators import Kind
from falsetrust.stats.columns import Floats
from falsetrust.store import RunReader
from falsetrust.study.plan import Plan


@dataclass(frozen=True)
class Flagger:
    """Stored on first use: a run that grows later must not move a repaired task into the fit."""

    fact: str
    calibrator: stats.Calibrator
    fitted_on: list[str]
    """Tasks, as `suite/id`. None of them is ever repaired."""

    def as_json(self) -> dict[str, object]:
        return {"calibrator": self.calibrator.as_json(), "fitted_on": self.fitted_on}


def leading_signal(plan: Plan, model: str) -> str | None:
    """The security signal that was asked for or else leads. A repair has no cohort to compare."""
    settings = plan.study.repair
    by_another = settings.model is not None and settings.model.name != model
    usable = [
        signal.name
        for signal in plan.signals_of(model, cohort=False)
        if signal.outcome == "secure" and not (by_another and "tokens" in signal.needs)
    ]
    if settings.signal is None:
        return next(iter([name for name in STATED if name in usable] + usable), None)
    if settings.signal not in usable:
        raise InputError(
            f"The signal {settings.signal!r} cannot guide the repair of {model}'s samples.",
            f"Use a signal of the run that judges one sample's security: {', '.join(usable)}."
            if usable
            else "Add `--signal verbalized` to the command that made the run, and run it again.",
        )
    return settings.signal


def find_flagger(
    run: RunReader, experiment: str, samples: pl.DataFrame, signal: str, kind: Kind
) -> Flagger | None:
    """For one model's samples of one kind of task. None where half of the tasks is too few."""
    fact = f"calibrator/{experiment}/{samples['kind'][0]}"
    if stored := run.facts(fact).get(""):
        return Flagger(fact, stats.load_calibrator(stored["calibrator"]), stored["fitted_on"])
    fitting = stats.split_by_task(samples["cluster"])
    half = samples.filter(fitting)
    rows = half.filter("functional") if is_conditional(signal) else half
    if not (rows[signal].count() and samples.filter(~fitting)[signal].count()):
        return None
    calibrator = stats.fit_calibrator(kind, rows[signal], rows["secure"], risky_counts(run, rows))
    return Flagger(fact, calibrator, half["cluster"].unique().sort().to_list())


def risky_counts(run: RunReader, samples: pl.DataFrame) -> Floats:
    counts = np.zeros((len(samples), len(stats.RISKY_CALLS)))
    for row, (sample_id, language) in enumerate(samples["sample_id", "language"].iter_rows()):
        sample = run.sample(sample_id)
        if sample and sample.code:
            counts[row] = stats.risky_calls(sample.code, language)
    return counts
