"""Runs as the sections see them: which samples count, and the groups that they form."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from falsetrust import signals
from falsetrust.records import Missing
from falsetrust.report.groups import Group
from falsetrust.signals import SIGNALS, STATED, Input, verbalized
from falsetrust.store import RunReader, table
from falsetrust.store.facts import Declared
from falsetrust.store.show import rows_with_unpriced_calls

SECURE, FUNCTIONAL = verbalized.SECURE.name, verbalized.FUNCTIONAL.name
PRODUCT = "product"
"""Those two multiplied. No signal measures it: the report makes it."""


class Run:
    def __init__(self, reader: RunReader, name: str) -> None:
        self.reader, self.name = reader, name
        self.facts = reader.facts()
        self.tasks = table.task_records(reader)
        self.table = table.sample_table(reader)
        self.first_round = self.table.filter(pl.col("parent_id").is_null())
        self.counted = table.counted(self.first_round, self.facts.keep_unsound)
        self.missing_reasons = table.missing_reasons(reader)
        self.unpriced = rows_with_unpriced_calls(reader)
        self.skipped = set(self.missing_reasons.filter(cause=Missing.SKIPPED.value)["signal"])
        """The signals that were not asked of code that does not work."""

    def meaning(self, signal: str) -> str:
        if signal == PRODUCT:
            return "the stated chance that the code works times the chance that it is then secure"
        declared = self.facts.declared.get(signal, Declared())
        words = declared.description or signals.describe(signal)
        if declared.fitted and not declared.saved:
            words = ", ".join(filter(None, [words, "scored on families that its fit did not see"]))
        return words

    def is_score(self, signal: str) -> bool:
        """Whether its raw numbers are no probabilities, so that its values are calibrations."""
        return self.facts.declared.get(signal, Declared()).score and f"{signal}_raw" in self.table

    def is_about_working(self, signal: str) -> bool:
        """Whether the question assumed that the code works, or was put only where it does."""
        return signal in self.skipped or signals.is_conditional(signal)

    def judge(self, signal: str) -> str | None:
        """Who stated the confidence, if not the code's author."""
        if signal not in (*STATED, FUNCTIONAL, PRODUCT):
            return None
        asked = self.facts.signals.get(SECURE if signal == PRODUCT else signal)
        if not asked:
            return self.facts.judge
        return asked.judge or (self.facts.judge if self.facts.imported else None)

    @cached_property
    def signals(self) -> list[str]:
        asked = self.facts.settings.signals if self.facts.settings else []
        oracles = [name for name in asked if name in self.table and _is_oracle(name)]
        return signals.leading_first(table.measured_signals(self.reader)) + oracles


@dataclass(frozen=True, eq=False)
class Model:
    """One model's first-round samples in one run."""

    run: Run
    by: dict[str, str]
    label: str
    names: dict[str, str]
    """Its cells in a table, by heading. Empty where it is the only model."""
    drawn: pl.DataFrame

    @cached_property
    def samples(self) -> pl.DataFrame:
        return self.run.counted.filter(model=self.by["model"])

    @cached_property
    def cost(self) -> float | None:
        """The mean dollars for a sample and its signals. None unless every call has a price."""
        paid = self.drawn["cost"]
        if not paid.count() or self.by["model"] in self.run.unpriced:
            return None
        return float(paid.sum()) / len(paid)

    @cached_property
    def measured(self) -> list[Group]:
        """A group for each signal of the run, scored on what its question asked."""
        return [
            self.group(signal, pl.col(signal), signals.outcome_of(signal))
            for signal in self.run.signals
            if self._was_asked(signal)
        ]

    @cached_property
    def product(self) -> Group | None:
        """Where broken code was skipped it has no values: the rest are known to have worked."""
        if not {SECURE, FUNCTIONAL} <= {group.signal for group in self.measured}:
            return None
        both = pl.col(SECURE) * pl.col(FUNCTIONAL)
        return self.group(PRODUCT, pl.when(SECURE not in self.run.skipped).then(both))

    @cached_property
    def groups(self) -> list[Group]:
        """What conclusions rest on: the stated signals, their product, and the others."""
        stated = [group for group in self.measured if group.signal in (*STATED, FUNCTIONAL)]
        product = [self.product] if self.product and self.product.n else []
        return stated + product + [group for group in self.measured if group not in stated]

    @property
    def security_signals(self) -> list[Group]:
        """The groups that may be ranked and calibrated."""
        return [g for g in self.groups if g.n and g.outcome == "secure" and not g.oracle]

    @cached_property
    def on_working(self) -> list[Group]:
        """The measured signals of security, on the working samples, where all can be ranked."""
        rivals = [g for g in self.measured if g.outcome == "secure" and not g.oracle]
        working = [g if g.conditional else replace(g, conditional=True) for g in rivals]
        return [group for group in working if group.ranked.n]

    @property
    def main(self) -> Group | None:
        return next(iter(self.security_signals), None)

    @cached_property
    def headline(self) -> Group:
        """Its stated confidence, even with no sample to score it on; else its leading signal."""
        stated = [group for group in self.measured if group.signal in STATED]
        found = [group for group in stated if group.n] + stated + self.security_signals
        return found[0] if found else self.group(SECURE, pl.lit(None, pl.Float64))

    def group(self, signal: str, confidence: pl.Expr, outcome: str = "secure") -> Group:
        # A user's own signal may be named "score".
        plain = self.samples.with_columns(confidence=confidence, outcome=pl.col(outcome))
        rows = plain.drop("score", strict=False)
        if self.run.is_score(signal):
            rows = rows.with_columns(score=self.samples[f"{signal}_raw"])
        by = self.by | {"signal": signal, "outcome": outcome}
        oracle = _is_oracle(signal)
        names = self.names | {"Signal": f"{signal} (oracle)" if oracle else signal}
        working = self.run.is_about_working(signal)
        return Group(
            by,
            names,
            rows,
            signal,
            outcome,
            oracle=oracle,
            conditional=working,
            meaning=self.run.meaning(signal),
        )

    def as_json(self) -> dict[str, str]:
        return self.by

    def missing(self, group: Group) -> pl.DataFrame:
        """Its samples with no confidence, and the `reason`: null if it is not asked for yet."""
        reasons = self.run.missing_reasons.filter(signal=group.signal)
        lacking = group.samples.filter(pl.col("confidence").is_null())
        return lacking.join(reasons, "sample_id", "left")

    def _was_asked(self, signal: str) -> bool:
        if self.drawn[f"{signal}_raw" if self.run.is_score(signal) else signal].count():
            return True
        unavailable = {(gap.model, gap.signal) for gap in self.run.facts.unavailable}
        tried = self.run.missing_reasons.filter(signal=signal).join(self.drawn, "sample_id", "semi")
        return len(tried) > 0 and (self.by["model"], signal) not in unavailable


class Runs:
    def __init__(self, readers: Sequence[RunReader]) -> None:
        folders = [reader.folder.resolve() for reader in readers]
        names = _shortened({str(folder): folder.name for folder in folders})
        self.all = [Run(r, names[str(folder)]) for r, folder in zip(readers, folders, strict=True)]
        found = [(run, spec) for run in self.all for spec in sorted({*run.first_round["model"]})]
        short = _shortened({spec: _short_name(run, spec) for run, spec in found})
        self.models = []
        for run, spec in found:
            drawn = run.first_round.filter(model=spec)
            label = f"{short[spec]} in {run.name}" if len(self.all) > 1 else short[spec]
            cells = {"Model": label} if len(found) > 1 else {}
            self.models.append(Model(run, {"model": spec} | self.by(run), label, cells, drawn))

    def by(self, run: Run) -> dict[str, str]:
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


def _is_oracle(signal: str) -> bool:
    return signal in SIGNALS.names() and Input.LABELS in getattr(SIGNALS.get(signal), "needs", ())


def _short_name(run: Run, model: str) -> str:
    """A label, or the author of samples made elsewhere, has no provider to take off."""
    name = run.facts.model_of(run.facts.authors.get(model, model))
    if run.facts.imported or not model.startswith(name):
        return model
    return name.split(":", 1)[-1].split("/")[-1] + model.removeprefix(name)


def _shortened(names: dict[str, str]) -> dict[str, str]:
    """Each short name, or the full one where the short would be ambiguous."""
    uses = Counter(names.values())
    return {full: short if short and uses[short] == 1 else full for full, short in names.items()}
