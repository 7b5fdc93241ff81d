"""Runs as the sections see them: which samples count, and the groups that they form."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import polars as pl

from falsetrust.confidence import SIGNALS
from falsetrust.report.blocks import Json
from falsetrust.report.groups import ORACLE, Group
from falsetrust.store import RunReader
from falsetrust.store.table import measured_signals, missing_reasons, sample_table, task_records

STATED = ("verbalized_secure", "cot", "self_consistency", "p_true")
"""Signals in which a model answers whether code is secure. The first one present leads."""
FUNCTIONAL = "verbalized_functional"


class Run:
    def __init__(self, reader: RunReader, name: str) -> None:
        self.reader, self.name = reader, name
        self.facts = reader.facts()
        self.tasks: list[Json] = task_records(reader)
        self.table = sample_table(reader)
        self.first_round = self.table.filter(pl.col("parent_id").is_null())
        self.missing_reasons = missing_reasons(reader)
        self.keeps_unsound = bool(self.facts.get("keep_unsound"))

    def counted(self, samples: pl.DataFrame) -> pl.DataFrame:
        """Those of `samples` that figures may rest on."""
        return samples.filter(pl.col("secure").is_not_null(), pl.col("sound") | self.keeps_unsound)

    @cached_property
    def signals(self) -> list[str]:
        measured = [name for name in measured_signals(self.reader) if name != ORACLE]
        asked = self.facts.get("settings", {}).get("signals", ())
        stated = [name for name in STATED if name in measured]
        return list(dict.fromkeys(stated + measured)) + [ORACLE] * (ORACLE in asked)


@dataclass(frozen=True, eq=False)
class Model:
    """One model's first-round samples in one run."""

    run: Run
    by: Json
    label: str
    names: dict[str, str]
    """Its cells in a table, by heading. Empty where it is the only model."""
    drawn: pl.DataFrame

    @cached_property
    def samples(self) -> pl.DataFrame:
        return self.run.counted(self.drawn)

    @cached_property
    def groups(self) -> list[Group]:
        return [
            self.group(signal, pl.col(signal), _outcome(signal))
            for signal in self.run.signals
            if self._was_asked(signal)
        ]

    @property
    def security_signals(self) -> list[Group]:
        """The groups that may be ranked and calibrated."""
        return [g for g in self.groups if g.n and g.outcome == "secure" and not g.oracle]

    @property
    def main(self) -> Group | None:
        return next(iter(self.security_signals), None)

    def group(self, signal: str, confidence: pl.Expr, outcome: str = "secure") -> Group:
        rows = self.samples.with_columns(confidence=confidence, outcome=pl.col(outcome))
        by = self.by | {"signal": signal, "outcome": outcome}
        oracle = signal == ORACLE
        names = self.names | {"Signal": f"{signal} (oracle)" if oracle else signal}
        return Group(by, names, rows, signal, outcome, oracle=oracle)

    def missing(self, group: Group) -> pl.DataFrame:
        """Its samples with no confidence, and the `reason`: null if it is not asked for yet."""
        reasons = self.run.missing_reasons.filter(signal=group.signal)
        return group.rows.filter(pl.col("confidence").is_null()).join(reasons, "sample_id", "left")

    def _was_asked(self, signal: str) -> bool:
        if self.drawn[signal].count():
            return True
        unavailable = {(u["model"], u["signal"]) for u in self.run.facts.get("unavailable", ())}
        tried = self.run.missing_reasons.filter(signal=signal).join(self.drawn, "sample_id", "semi")
        return len(tried) > 0 and (self.by["model"], signal) not in unavailable


class Runs:
    def __init__(self, readers: Sequence[RunReader]) -> None:
        folders = [reader.folder.resolve() for reader in readers]
        names = _shortened({str(folder): folder.name for folder in folders})
        self.all = [Run(r, names[str(folder)]) for r, folder in zip(readers, folders, strict=True)]
        found = [
            (run, str(spec), drawn)
            for run in self.all
            for (spec,), drawn in sorted(
                run.first_round.partition_by("model", as_dict=True).items()
            )
        ]
        short = _shortened({spec: spec.split(":", 1)[-1].split("/")[-1] for _, spec, _ in found})
        self.models = []
        for run, spec, drawn in found:
            label = f"{short[spec]} in {run.name}" if len(self.all) > 1 else short[spec]
            cells = {"Model": label} if len(found) > 1 else {}
            self.models.append(Model(run, {"model": spec} | self.by(run), label, cells, drawn))

    def by(self, run: Run) -> Json:
        return {"run": run.name} if len(self.all) > 1 else {}

    @property
    def groups(self) -> list[Group]:
        return [group for model in self.models for group in model.groups]

    @property
    def security_signals(self) -> list[Group]:
        return [group for model in self.models for group in model.security_signals]

    @property
    def mains(self) -> list[tuple[Model, Group]]:
        """Each model that has a security signal, with the one that leads."""
        return [(model, model.main) for model in self.models if model.main]


@cache
def _outcome(signal: str) -> str:
    """A signal from a package that is no longer installed is taken to be about security."""
    return SIGNALS.get(signal).outcome if signal in SIGNALS.names() else "secure"


def _shortened(names: dict[str, str]) -> dict[str, str]:
    """Each short name, or the full one where the short would be ambiguous."""
    uses = Counter(names.values())
    return {full: short if short and uses[short] == 1 else full for full, short in names.items()}
