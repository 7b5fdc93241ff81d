"""Join shards of a study, or colleagues' runs of it, into one run."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from falsetrust.errors import InputError
from falsetrust.records import digest
from falsetrust.signals import SIGNALS, Input, resolve_signals
from falsetrust.store import RunReader, RunWriter
from falsetrust.store.merging import check_alike, copy_run, drop_readings
from falsetrust.store.table import measured_signals, sample_table
from falsetrust.study import refit
from falsetrust.util.outputs import new_folder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Merged:
    out: Path
    runs: int
    samples: int
    """First-round samples in `out`."""
    duplicates: int
    """Those that more than one run held, and that count once."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"out": str(self.out)}


def merge_runs(runs: Sequence[Path | str], out: Path | str) -> Merged:
    """Write a new run that holds every row of `runs`, which stay as they are."""
    folders = list({Path(run).resolve(): Path(run) for run in runs}.values())
    if len(folders) < 2:
        raise InputError("It takes two or more runs to merge.", "Name each run's folder.")
    with ExitStack() as stack:
        sources = [stack.enter_context(RunReader(folder)) for folder in folders]
        check_alike(sources)
        draft = stack.enter_context(new_folder(Path(out)))
        merged = stack.enter_context(RunWriter(draft))
        duplicates, grown = 0, set[str]()
        origins = [source.facts().origin for source in sources]
        for place, source in enumerate(sources):
            copies, cohorts = copy_run(source, merged, origins[place] in origins[:place])
            duplicates, grown = duplicates + copies, grown | cohorts
        _drop_stale_readings(merged, grown, out)
        _record_facts(merged, sources, duplicates)
        refit(merged)
        samples = sample_table(merged)["parent_id"].null_count()
    return Merged(Path(out), len(folders), samples, duplicates)


def _drop_stale_readings(run: RunWriter, grown: set[str], out: Path | str) -> None:
    installed = [name for name in measured_signals(run) if name in SIGNALS.names()]
    for signal in resolve_signals(installed):
        if Input.COHORT in signal.needs and grown:
            drop_readings(run, signal.name, grown)
            log.warning(
                "%s compares samples that are now together. `falsetrust run --out %s` renews it.",
                signal.name,
                out,
            )


def _record_facts(merged: RunWriter, sources: list[RunReader], duplicates: int) -> None:
    every = [source.facts() for source in sources]
    facts: dict[str, Any] = {}
    for each in reversed(every):
        facts |= each.as_json()
    origins = sorted({each.origin for each in every})
    facts |= {
        "origin": digest(origins) if origins[1:] else origins[0],
        "planned": sum(each.planned for each in every) - duplicates,
        "cost_in_flight": sum(each.cost_in_flight for each in every),
        "stopped_early": any(each.stopped_early for each in every),
        "fitted_to": "",
        "authors": {name: model for each in every for name, model in each.authors.items()},
        "unavailable": [gap.model_dump() for gap in _union(each.unavailable for each in every)],
    }
    if labels := [each.labels for each in every if each.labels]:
        facts["labels"] = {
            "source": ", ".join(_union([one.source] for one in labels)),
            "by_model": {task: count for one in labels for task, count in one.by_model.items()},
        }
    if settings := [each.as_json()["settings"] for each in every if each.settings]:
        facts["settings"] = _joint_settings(settings)
    with merged.at_once():
        for key, value in facts.items():
            merged.set_fact(key, value)


def _joint_settings(settings: list[dict[str, Any]]) -> dict[str, Any]:
    """Those of one study that covers them all, for `run` and `repair` to resume with."""
    joint = dict(settings[0])
    for key in ("suites", "tasks", "temperatures", "signals"):
        joint[key] = _union(each.get(key, ()) for each in settings)
    if not all(each.get("tasks") for each in settings):
        joint["tasks"] = []
    models = {
        str(m.get("label") or m["name"]): m for each in settings[::-1] for m in each["models"]
    }
    joint["models"] = [models[name] for name in sorted(models)]
    joint["samples"] = max(each["samples"] for each in settings)
    caps = [
        each["limits"]["max_cost"] for each in settings if each["limits"]["max_cost"] is not None
    ]
    return joint | {"limits": joint["limits"] | {"max_cost": sum(caps) if caps else None}}


def _union(lists: Any) -> list[Any]:
    return list(dict.fromkeys(value for values in lists for value in values))
