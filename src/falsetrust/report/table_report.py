"""The report of anyone's table of confidences and outcomes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from falsetrust.errors import InputError
from falsetrust.report.blocks import Section, Topic, under
from falsetrust.report.document import Report, page_path, publish
from falsetrust.report.groups import By, Group
from falsetrust.report.sections import answer, calibration, calibrators, differences, selection
from falsetrust.report.wording import SURE, about, listed
from falsetrust.signals import describe, is_conditional
from falsetrust.stats.bootstrap import one_thread
from falsetrust.tables.frames import NAME, Rows, is_rows
from falsetrust.tables.layout import fold
from falsetrust.tables.predictions import Predictions, read_predictions
from falsetrust.util.text import counted

MOST_GROUPS = 1000
_MOST_DRAWN = 12
_OF_EXPORTS = ("parent_id", "strategy", "task_id", "functional", "sound")
_APART: dict[str, Callable[[object], str]] = {
    "strategy": lambda name: f"repairs by {name}" if name else "originals",
    "sound": lambda sound: "sound tasks" if sound else "tasks that failed the audit",
}


def score_table(
    table: Path | str | Rows,
    confidence: str | Sequence[str],
    outcome: str,
    *,
    cluster: str | None = None,
    by: Sequence[str] = (),
    scale: float | None = None,
    html: Path | str | None = None,
    paper: Path | str | None = None,
    brief: bool = False,
) -> Report:
    """Score the column `confidence` against the column `outcome`, for each group of `by`.

    Several confidence columns are each scored, and compared on the rows that have both.
    Calibrators and the risk-coverage curve are added where `html` or `paper` is asked for.
    Without those, `brief` computes only what a terminal shows, and leaves `as_json` incomplete.
    """
    page = page_path(html) if html else None
    signals, by = _names(confidence), _names(by)
    if not signals:
        raise InputError("No confidence column was named.", "Name one, or several to compare.")
    read = read_predictions(
        table, signals[0], outcome, cluster, by, scale, more=signals[1:], optional=_OF_EXPORTS
    )
    if read.cluster is None and _is_export(read):
        read = replace(read, cluster=read.optional["task_id"])
    parts, warnings = _parts(read, signals, outcome)
    name = NAME if is_rows(table) else str(table)
    groups = [group for part in parts for group in part]
    for signal in signals:
        if not any(group.on_all.n for group in groups if group.signal == signal):
            needed = " and ".join(map(repr, filter(None, [signal, outcome, cluster])))
            raise InputError(f"{name} has no usable rows.", f"A row needs a value in {needed}.")
    filled = [found for part in parts if (found := [group for group in part if group.n])]
    largest = sorted(filled, key=lambda part: -part[0].n)[:_MOST_DRAWN]
    shown = [part for part in filled if any(part is one for one in largest)]
    drawn = [group for part in shown for group in part]
    if len(shown) < len(filled):
        warnings.append(
            f"Only the {len(shown)} largest groups are described and drawn. "
            f"The table of figures has all {len(parts):,}."
        )
    with one_thread():
        sections = [
            _answer(groups, shown, warnings),
            *under(Topic.CONFIDENCE, calibration.diagrams(drawn)),
            *_figures(groups, brief=brief and not (html or paper)),
            *under(Topic.CONFIDENCE, differences.of_columns(parts)),
        ]
        if html or paper:
            sections += under(Topic.CONFIDENCE, calibrators.section(drawn, drawn, {}))
            sections += under(Topic.THRESHOLDS, selection.abstention(shown))
    subject = f"{Path(name).name} · {listed(signals)} against {outcome}"
    return publish(subject, sections, page, paper)


def _figures(groups: Sequence[Group], *, brief: bool) -> list[Section]:
    if brief:
        fewer = [replace(group, metrics=calibration.IN_TERMINAL) for group in groups]
        return under(Topic.CONFIDENCE, Section(terminal=calibration.in_terminal(fewer)))
    return [
        *under(Topic.CONFIDENCE, calibration.metrics(groups)),
        Section(figures={"groups": [calibration.entry(group.on_all) for group in groups]}),
    ]


def _names(columns: str | Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))


def _is_export(read: Predictions) -> bool:
    """Whether `export` or `verify` wrote the table, so that its columns' meanings are known."""
    return "task_id" in read.optional and bool({"parent_id", "sound"} & {*read.optional.columns})


def _parts(
    read: Predictions, signals: Sequence[str], outcome: str
) -> tuple[list[list[Group]], list[str]]:
    """A group for each signal in each part of the table, and what the user must know of them."""
    if read.by.width and (count := read.by.n_unique()) > MOST_GROUPS:
        raise InputError(
            f"--by makes {count:,} groups, and the limit is {MOST_GROUPS:,}.",
            "Name a column with fewer values. A column of tasks belongs in --cluster.",
        )
    apart, warnings = _unlike_rows(read)
    keys = [name for name in apart if name not in map(fold, read.by.columns)]
    read = replace(read, by=pl.DataFrame([*(apart[name] for name in keys), *read.by]))
    parts = []
    for key, part in sorted(read.groups(), key=lambda found: _is_apart(found[0], keys)):
        words = [_APART[name](at) if name in keys else _value(name, at) for name, at in key.items()]
        names = {"Group": ", ".join(words)} if key else {}
        columns = dict(zip(signals, [part.confidence, *part.more], strict=True))
        parts.append([_group(part, key, names, columns, signal, outcome) for signal in signals])
    return parts, warnings


def _unlike_rows(read: Predictions) -> tuple[dict[str, pl.Series], list[str]]:
    """Columns that tell which rows of an exported run are not in the run's own figures."""
    known = read.optional
    apart: dict[str, pl.Series] = {}
    warnings: list[str] = []
    has_parents = "parent_id" in known and ("strategy" in known or _is_export(read))
    if has_parents and (repairs := known["parent_id"].count()):
        strategy = pl.coalesce(pl.col("^strategy$").cast(pl.String), pl.lit("any strategy"))
        of_repairs = pl.when(pl.col("parent_id").is_not_null()).then(strategy)
        apart["strategy"] = known.select(strategy=of_repairs).to_series()
        warnings.append(
            f"Scored apart from the originals: {counted(repairs, 'row')} of repairs, "
            "which have a parent_id."
        )
    audited = _is_export(read) and known.schema.get("sound") == pl.Boolean
    if audited and (unsound := (~known["sound"]).sum()):
        apart["sound"] = known["sound"].fill_null(True)
        warnings.append(
            f"Scored apart: {counted(int(unsound), 'row')} of tasks that failed the audit, "
            "whose verdicts may be wrong."
        )
    return apart, warnings


def _is_apart(key: By, added: Sequence[str]) -> list[bool]:
    return [key[name] not in (None, True) for name in added]


def _value(column: str, value: object) -> str:
    return f"{column} = {'(empty)' if value is None else value}"


def _group(
    part: Predictions,
    key: By,
    names: dict[str, str],
    confidences: Mapping[str, pl.Series],
    signal: str,
    outcome: str,
) -> Group:
    good = "secure" if fold(outcome) == "secure" else "true"
    columns = {"confidence": confidences[signal], "outcome": part.outcome, "cluster": part.cluster}
    assumed = {name for name in confidences if good == "secure" and is_conditional(name.lower())}
    if assumed and part.optional.schema.get("functional") == pl.Boolean:
        columns["functional"] = part.optional["functional"]
    rows = pl.DataFrame({name: cells for name, cells in columns.items() if cells is not None})
    if len(confidences) > 1:
        key = {**key, "signal_" if "signal" in key else "signal": signal}
        names = names | {"Signal": signal}
    working = signal in assumed and "functional" in rows
    return Group(
        key, names, rows, signal, good, "row", conditional=working, meaning=describe(signal)
    )


def _answer(
    groups: Sequence[Group], shown: Sequence[Sequence[Group]], more: Sequence[str]
) -> Section:
    drawn = [group for part in shown for group in part]
    leads = [
        about(group.names, answer.confident_and_wrong(group, f"Confidence was at least {SURE} in"))
        for group in drawn
    ] or ["The confidence is about code that works, and no row worked."]
    warnings = []
    if "cluster" not in groups[0].rows.columns:
        warnings.append(
            "Rows are taken to be independent. If several come from one task, the intervals are "
            "too narrow: name the task's column with --cluster."
        )
    missing = Counter[str]()
    for group in groups:
        missing[group.signal] += len(group.samples) - group.on_all.n
    for signal, count in (+missing).items():
        whose = f" of {signal}" if len(missing) > 1 else ""
        warnings.append(f"Left out{whose}: {counted(count, 'row')} with an empty cell.")
    title = "Can the confidence be believed?"
    described = [(", ".join(group.names.values()), group) for group in drawn]
    summary = answer.of_table(drawn) if drawn else []
    return answer.opening(title, leads, summary, described, shown, [*warnings, *more])
