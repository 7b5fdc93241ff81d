"""Conformal prediction: sets of verdicts for a sample, and sets of samples for a task."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict

import polars as pl

from falsetrust import stats
from falsetrust.errors import InputError
from falsetrust.report.blocks import Block, Cell, Json, Section, Stat, Text
from falsetrust.report.groups import Group
from falsetrust.report.wording import about, percent, rate_cell, share_cell, table

_SET_ALPHAS = (0.1, 0.2)
_STOPPING_ALPHAS = (0.1, 0.2, 0.5)
_SETS = {
    "only_secure": "Says secure",
    "only_not_secure": "Says not secure",
    "both": "Says either",
    "empty": "Says neither",
}


def section(groups: Sequence[Group]) -> Section:
    sets: list[tuple[Group, Json]] = []
    stops: list[tuple[Group, Json]] = []
    for group in groups:
        # The error is that one half of the tasks has no usable sample.
        with suppress(InputError):
            if group.scores.clusters >= stats.MIN_TASKS:
                sets += [(group, _verdict_sets(group, alpha)) for alpha in _SET_ALPHAS]
                stops += [(group, found) for found in _candidate_sets(group)]
    blocks: list[Block] = []
    if sets:
        blocks += [
            Text(
                'Conformal prediction answers "secure", "not secure" or "either", and promises how '
                "often the answer holds the truth on new tasks like these. The weaker the "
                'confidence, the more often it must say "either". Each rule is fitted on half of '
                "the tasks and shown on the other half."
            ),
            table("prediction-sets", "Prediction sets", [_set_row(*pair) for pair in sets]),
        ]
    if stops:
        blocks += [
            Text(
                "Conformal Language Modeling keeps sampling until the confidences add up to a "
                "budget. It promises that some sample in the set is secure, and does not say "
                "which. The promise holds on average over splits, so one split can fall short. "
                "A confidence that assumes working code adds nothing where the tests fail."
            ),
            table("candidate-sets", "When to stop sampling", [_stop_row(*pair) for pair in stops]),
        ]
    unreached = {group: found for group, found in stops if not found["reachable"]}
    blocks += [Text(about(g.owner, _limit(found)), "note") for g, found in unreached.items()]
    document = {
        "prediction_sets": [found for _, found in sets],
        "candidate_sets": [found for _, found in stops],
    }
    return Section("Answers with a guarantee", blocks, document)


def _verdict_sets(group: Group, alpha: float) -> Json:
    found = asdict(stats.prediction_sets(*group.columns, alpha))
    quantile = found.pop("rule")["quantile"]
    return {
        "by": group.by,
        "alpha": alpha,
        "quantile": quantile if quantile <= 1 else None,
        **found,
    }


def _candidate_sets(group: Group) -> list[Json]:
    """A rule is for one way of sampling: that of the highest temperature, which varies most."""
    hottest = group.samples["temperature"].max()
    drawn = group.where(pl.col("temperature").eq_missing(hottest), temperature=hottest)
    if not drawn.samples["cluster"].is_duplicated().any():
        return []
    confidence, outcome, cluster = drawn.on_all.columns
    if group.conditional:
        # The promise covers tasks on which nothing works too, so broken code stays, at no credit.
        confidence = confidence * drawn.samples["functional"]
    entries = []
    for alpha in _STOPPING_ALPHAS:
        found = stats.candidate_sets(confidence, outcome, cluster, alpha)
        entry = {"by": drawn.by, "alpha": alpha, "reachable": found.rule.reachable}
        entry |= {
            "budget": found.rule.budget if found.rule.reachable else None,
            "calibration_tasks": found.rule.tasks,
            "lowest_alpha": found.rule.lowest_alpha,
            "coverage": asdict(found.coverage),
            "mean_size": found.mean_size,
            "sizes": [{"size": size, "tasks": tasks} for size, tasks in found.sizes.items()],
        }
        entries.append(entry)
    return entries


def _set_row(group: Group, found: Json) -> dict[str, Cell]:
    return {
        **group.heads,
        "Promise": percent(1 - found["alpha"]),
        "Held the truth": rate_cell(found["coverage"]),
        **{heading: share_cell(found[key]) for key, heading in _SETS.items()},
    }


def _stop_row(group: Group, found: Json) -> dict[str, Cell]:
    least, most = found["sizes"][0]["size"], found["sizes"][-1]["size"]
    return {
        **group.names,
        "Promise": percent(1 - found["alpha"]),
        "Budget": Stat(f"{found['budget']:.2f}")
        if found["reachable"]
        else Stat("out of reach", "every sample is taken"),
        "Sets with a secure sample": rate_cell(found["coverage"]),
        "Mean size": Stat(
            f"{found['mean_size']:.1f}", f"from {least} to {most}" if least < most else ""
        ),
    }


def _limit(found: Json) -> str:
    most = int((1 - found["lowest_alpha"]) * 100 + 1e-9)
    return (
        f"With every sample taken, the {found['calibration_tasks']} fitting tasks support a "
        f"promise of {most}% at most. A higher one needs more tasks that get a secure sample."
    )
