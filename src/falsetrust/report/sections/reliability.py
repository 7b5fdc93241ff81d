"""Reliability diagrams: what was said against what was true."""

from collections.abc import Sequence

from falsetrust import stats
from falsetrust.report import charts
from falsetrust.report.blocks import Bars, Block, Figure, Section, Text
from falsetrust.report.groups import Group
from falsetrust.report.wording import cell, decimal, percent, share_cell, table
from falsetrust.util.text import counted


def section(leading: Sequence[Group], others: Sequence[Group] = ()) -> Section:
    by_model = [group for group in others or leading if group.n and not group.oracle]
    others = [group for group in by_model if group not in leading]
    groups = [*leading, *others]
    document = {"reliability": [{"by": group.by, "bins": group.bins} for group in groups]}
    if not groups:
        return Section(json=document)
    noun = groups[0].noun
    caption = (
        "Blue: the share that came true at each level of confidence. Bins of "
        f"{charts.JOINED} or more are joined, and those with {stats.MIN_TASKS} tasks or more have "
        f"a 95% band. Grey: each bin's share of the {noun}s, counted along the top."
    )
    blocks: list[Block] = [
        Text(
            f"If confidence can be believed, then of the {noun}s given 80%, about 80% come true, "
            "and the points lie on the dashed line. Points below the line are overconfident."
        )
    ]
    # A few diagrams share a row. Of many, the leading ones stand out and the rest are folded.
    shown, folded = (by_model, []) if len(groups) <= 6 or not leading else (leading, others)
    blocks.append(Figure("reliability", caption, [_diagram(group) for group in shown]))
    if folded:
        panels = [_diagram(group) for group in folded]
        blocks.append(
            Figure("reliability-other", "The other signals' diagrams", panels, folded=True)
        )
    rows = [
        {
            **group.heads,
            "Confidence": f"{found['start']:.0%} to {found['end']:.0%}",
            f"{noun.capitalize()}s": found["n"],
            "Mean confidence": share_cell(found["confidence"]),
            "Came true": cell(found, percent),
        }
        for group in groups
        for found in group.bins
    ]
    blocks.append(table("reliability", "The diagrams as a table", rows, folded=True))
    terminal = [Bars(f"Reliability: {g.label}", g.unit, g.outcome, g.bins) for g in leading[:4]]
    return Section("Does 80% mean 80%?", blocks, document, terminal)


def _diagram(group: Group) -> dict[str, object]:
    scores = group.scores
    facts = f"ECE {decimal(scores.ece.value or 0)}, {counted(scores.n, group.unit)}"
    owner = ", ".join(group.owner.values())
    subtitle = f"{group.signal}: {facts}" if owner else facts
    return charts.reliability(owner or group.signal, subtitle, group.bins, group.outcome)
