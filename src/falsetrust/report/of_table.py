"""The report of anyone's table of confidences and outcomes."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from falsetrust.errors import InputError
from falsetrust.report.blocks import Section
from falsetrust.report.document import Report, page_path, publish
from falsetrust.report.groups import Group, one_thread
from falsetrust.report.sections import answer, calibrators, figures, reliability, selection
from falsetrust.report.verdicts import SURE, confident_and_wrong
from falsetrust.report.wording import about
from falsetrust.tables import Predictions, read_predictions
from falsetrust.text import counted

MOST_GROUPS = 1000
_MOST_DRAWN = 12


def score_table(
    table: Path | str,
    confidence: str,
    outcome: str,
    *,
    cluster: str | None = None,
    by: Sequence[str] = (),
    scale: float | None = None,
    html: Path | str | None = None,
    paper: Path | str | None = None,
) -> Report:
    """Score the column `confidence` against the column `outcome`, for each group of `by`.

    Calibrators and the risk-coverage curve are added where `html` or `paper` is asked for.
    """
    page = page_path(html) if html else None
    by = [by] if isinstance(by, str) else by
    read = read_predictions(table, confidence, outcome, cluster, by, scale)
    groups = _groups(read, confidence, "secure" if outcome.lower() == "secure" else "true")
    filled = [group for group in groups if group.n]
    if not filled:
        needed = " and ".join(map(repr, filter(None, [confidence, outcome, cluster])))
        raise InputError(f"{table} has no usable rows.", f"A row needs a value in {needed}.")
    largest = sorted(filled, key=lambda group: -group.n)[:_MOST_DRAWN]
    drawn = [group for group in filled if group in largest]
    with one_thread():
        sections = [
            _answer(groups, drawn, outcome),
            reliability.section(drawn),
            figures.section(groups),
        ]
        if html or paper:
            sections.append(selection.section([[group] for group in drawn]))
            sections.append(calibrators.section(drawn, drawn, {}))
    return publish(f"{Path(table).name} · {confidence} against {outcome}", sections, page, paper)


def _groups(read: Predictions, signal: str, good: str) -> list[Group]:
    if read.by.width and (count := read.by.n_unique()) > MOST_GROUPS:
        raise InputError(
            f"--by makes {count:,} groups, and the limit is {MOST_GROUPS:,}.",
            "Name a column with fewer values. A column of tasks belongs in --cluster.",
        )
    groups = []
    for key, part in read.groups():
        columns = {"confidence": part.confidence, "outcome": part.outcome, "cluster": part.cluster}
        rows = pl.DataFrame({name: cells for name, cells in columns.items() if cells is not None})
        label = ", ".join(f"{name} = {'(empty)' if at is None else at}" for name, at in key.items())
        groups.append(Group(key, {"Group": label} if key else {}, rows, signal, good, "row"))
    return groups


def _answer(groups: Sequence[Group], drawn: Sequence[Group], outcome: str) -> Section:
    leads = []
    for group in drawn:
        right = int(group.confident["outcome"].sum())
        parts = [
            ("exploited", f"where {outcome} is false", len(group.confident) - right),
            ("secure", f"where {outcome} is true", right),
        ]
        sentence = confident_and_wrong(group, f"Confidence was at least {SURE} in")
        leads.append(answer.lead(about(group.names, sentence), parts))
    warnings = []
    if "cluster" not in groups[0].rows.columns:
        warnings.append(
            "Rows are taken to be independent. If several come from one task, the intervals are "
            "too narrow: name the task's column with --cluster."
        )
    if missing := sum(len(group.rows) - group.n for group in groups):
        warnings.append(f"Left out: {counted(missing, 'row')} with an empty cell.")
    if len(drawn) < sum(group.n > 0 for group in groups):
        warnings.append(
            f"Only the {len(drawn)} largest groups are described and drawn. "
            f"The table of figures has all {len(groups):,}."
        )
    return answer.opening("Can the confidence be believed?", leads, [[g] for g in drawn], warnings)
