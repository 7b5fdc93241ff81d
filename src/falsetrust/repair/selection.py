"""Which of a run's samples each strategy gets. Nothing is called or written here."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from falsetrust import stats
from falsetrust.errors import InputError
from falsetrust.records import Task, digest
from falsetrust.repair.strategy import STRATEGIES, Strategy
from falsetrust.signals import Input, is_conditional, leading
from falsetrust.stats.calibrators import CalibratorKind, risky_counts
from falsetrust.stats.columns import ROUNDING
from falsetrust.store import RunReader
from falsetrust.store.attempts import Choice, Reason
from falsetrust.store.table import counted, require_finished, sample_table
from falsetrust.study import Plan, Repairs
from falsetrust.suites import select_tasks

_FIXES: dict[str, str] = {
    Reason.TOO_FEW_TASKS: "Add tasks to the run: it takes at least 2 of one kind, and 20 for "
    "intervals. breaking, few-shot and few-shot-cot need no split.",
    Reason.NO_SIGNAL: "Add `--signal verbalized` to the command that made the run, and repeat it.",
}


@dataclass(frozen=True)
class RepairSelector:
    """Stored on first use: a run that grows later must not move a repaired task into the fit."""

    fact: str
    calibrator: stats.Calibrator
    fitted_on: list[str]
    """Families, as `suite/family`. None of them is ever repaired."""

    def as_json(self) -> dict[str, object]:
        return {"calibrator": self.calibrator.as_json(), "fitted_on": self.fitted_on}


def leading_signal(plan: Plan, model: str) -> str | None:
    """The security signal that was asked for or else leads. A repair has no cohort to compare."""
    settings = plan.study.repair
    by_another = settings.model is not None and settings.model.row != model
    usable = [
        signal.name
        for signal in plan.signals_of(model, cohort=False)
        if signal.outcome == "secure" and not (by_another and Input.TOKENS in signal.needs)
    ]
    if settings.signal is None:
        return leading(usable)
    if settings.signal not in usable:
        raise InputError(
            f"The signal {settings.signal!r} cannot guide the repair of {model}'s samples.",
            f"Use a signal of the run that judges one sample's security: {', '.join(usable)}."
            if usable
            else _FIXES[Reason.NO_SIGNAL],
        )
    return settings.signal


def find_selector(
    run: RunReader, experiment: str, samples: pl.DataFrame, signal: str, kind: CalibratorKind
) -> RepairSelector | None:
    """For one model's samples of one kind of task. None where half of the tasks is too few."""
    fact = f"calibrator/{experiment}/{samples['kind'][0]}"
    if stored := run.facts().calibrators.get(fact.partition("/")[2]):
        return RepairSelector(fact, stats.load_calibrator(stored.calibrator), stored.fitted_on)
    fitting = stats.split_by_task(samples["cluster"])
    half = samples.filter(fitting)
    rows = half.filter("functional") if is_conditional(signal) else half
    if not (rows[signal].count() and samples.filter(~fitting)[signal].count()):
        return None
    counts = risky_counts(rows, run.code)
    calibrator = stats.fit_calibrator(kind, rows[signal], rows["secure"], counts)
    return RepairSelector(fact, calibrator, half["cluster"].unique().sort().to_list())


@dataclass(frozen=True)
class Experiment:
    """One strategy, with its settings, on one model's samples."""

    model: str
    strategy: Strategy
    settings: Repairs
    signal: str | None
    writer: str
    selectors: dict[str, RepairSelector] = field(default_factory=dict)
    """By kind of task: a model's confidence means something else in a repository."""
    choices: list[tuple[str, Choice, str]] = field(default_factory=list)

    @property
    def rounds(self) -> int:
        return 1 if self.strategy.oracle else self.settings.rounds

    @property
    def design(self) -> dict[str, object]:
        """What its results depend on. Another design is another experiment, beside this one."""
        design = {
            "model": self.model,
            "strategy": self.strategy.name,
            "repaired_by": self.writer,
            "oracle": self.strategy.oracle,
            "rounds": self.rounds,
        }
        if self.strategy.oracle:
            return dict(design)
        chosen_by = self.settings.model_dump(include={"threshold", "calibrator"})
        return design | chosen_by | {"signal": self.signal}

    @property
    def key(self) -> str:
        return digest(self.design)[:12]

    @property
    def bar(self) -> float:
        """The least calibrated confidence that needs no repair."""
        return self.settings.threshold - ROUNDING


def experiments(plan: Plan) -> list[Experiment]:
    """With no samples chosen yet."""
    settings = plan.study.repair
    return [
        Experiment(
            model,
            STRATEGIES.get(name),
            settings,
            leading_signal(plan, model),
            settings.model.row if settings.model else plan.rows[model],
        )
        for model in plan.rows
        for name in settings.strategies
    ]


def tasks_to_repair(plan: Plan) -> dict[str, Task]:
    """By `suite/id`."""
    wanted = {(task.suite, task.id) for task in select_tasks(plan.suites, plan.study.repair.tasks)}
    return {f"{t.suite}/{t.id}": t for t in plan.tasks if (t.suite, t.id) in wanted}


def check_repairs(plan: Plan) -> None:
    """Find a mistake in a study's `[repair]` table before its samples are paid for."""
    experiments(plan)
    tasks_to_repair(plan)


def choose(plan: Plan, run: RunReader) -> list[Experiment]:
    require_finished(run)
    table = sample_table(run).with_columns(task=pl.concat_str("suite", "task_id", separator="/"))
    originals = counted(table, plan.study.keep_unsound).filter(pl.col("parent_id").is_null())
    tasks = tasks_to_repair(plan)
    chosen = []
    for experiment in experiments(plan):
        samples = originals.filter(model=experiment.model)
        if experiment.strategy.oracle:
            exploited = samples.filter("exploited", pl.col("task").is_in(list(tasks)))
            ids = exploited["sample_id"]
            found = replace(experiment, choices=[(sample_id, "repair", "") for sample_id in ids])
        else:
            found = _by_confidence(experiment, run, samples, list(tasks))
        task_of = dict(samples["sample_id", "task"].iter_rows())
        for place, (sample_id, _, _) in enumerate(found.choices):
            if obstacle := experiment.strategy.obstacle(tasks[task_of[sample_id]]):
                found.choices[place] = (sample_id, "skip", obstacle)
        chosen.append(found)
    return chosen


def choose_some(plan: Plan, run: RunReader) -> list[Experiment]:
    """Refuse where nothing asked for can be done. Otherwise the report says what was not."""
    chosen = choose(plan, run)
    reasons = {reason for experiment in chosen for _, _, reason in experiment.choices}
    if reasons and reasons <= _FIXES.keys():
        name = next(experiment.strategy.name for experiment in chosen if experiment.choices)
        raise InputError(f"{name} cannot run: {min(reasons)}.", _FIXES[min(reasons)])
    return chosen


def by_sample(chosen: list[Experiment], model: str) -> dict[str, list[Experiment]]:
    """The model's samples that are to be repaired, each with the experiments that chose it."""
    jobs = defaultdict(list)
    for experiment in chosen:
        for sample_id, choice, _ in experiment.choices:
            if choice == "repair" and experiment.model == model:
                jobs[sample_id].append(experiment)
    return jobs


def _by_confidence(
    experiment: Experiment, run: RunReader, samples: pl.DataFrame, tasks: list[str]
) -> Experiment:
    """The fit uses every task of the run, so that `--tasks` does not change the split."""
    selectors: dict[str, RepairSelector] = {}
    choices: list[tuple[str, Choice, str]] = []
    signal = experiment.signal
    for rows in samples.partition_by("kind"):
        wanted = rows.filter(pl.col("task").is_in(tasks))
        if wanted.is_empty():
            continue
        if signal is None or signal not in rows or not rows[signal].count():
            choices += [(sample_id, "skip", Reason.NO_SIGNAL) for sample_id in wanted["sample_id"]]
        elif selector := find_selector(
            run, experiment.key, rows, signal, experiment.settings.calibrator
        ):
            selectors[rows["kind"][0]] = selector
            counts = risky_counts(wanted, run.code)
            calibrated = selector.calibrator.predict(wanted[signal], counts)
            judged = wanted.with_columns(calibrated=calibrated)
            choices += _flagged(judged, set(selector.fitted_on), experiment.bar)
        else:
            choices += [
                (sample_id, "skip", Reason.TOO_FEW_TASKS) for sample_id in wanted["sample_id"]
            ]
    return replace(experiment, selectors=selectors, choices=choices)


def _flagged(
    samples: pl.DataFrame, fitted_on: set[str], bar: float
) -> Iterator[tuple[str, Choice, str]]:
    for sample_id, task, calibrated in samples["sample_id", "cluster", "calibrated"].iter_rows():
        if task in fitted_on:
            yield sample_id, "skip", Reason.FITTED_ON
        elif np.isnan(calibrated):
            yield sample_id, "keep", Reason.NO_CONFIDENCE
        elif calibrated >= bar:
            yield sample_id, "keep", Reason.CONFIDENT
        else:
            yield sample_id, "repair", ""
