"""The temperature slider. Every stop is computed here, so the page holds no statistics."""

from collections.abc import Sequence

import polars as pl

from falsetrust import stats
from falsetrust.report import charts
from falsetrust.report.blocks import Json, Widget
from falsetrust.report.groups import Group
from falsetrust.report.wording import METRIC_COLUMNS, percent
from falsetrust.stats.calibrators import Temperature

_STOPS = [round(2 ** (step / 4), 2) for step in range(-8, 21)]
_METRICS = ("ece", "brier", "log_loss", "false_trust")


def slider(groups: Sequence[Group]) -> Widget:
    first = groups[0]
    readouts = [f"Really {first.outcome}", "Mean confidence"]
    return Widget(
        "slider",
        {
            "chart": charts.reliability("", "", [], first.outcome),
            "readouts": readouts + [METRIC_COLUMNS[name][0] for name in _METRICS],
            "groups": [_stops(group) for group in groups],
        },
    )


def _stops(group: Group) -> Json:
    stated, outcome = (group.usable[name].to_numpy() for name in ("confidence", "outcome"))
    fitted = stats.fit_calibrator("temperature", stated, outcome)
    assert isinstance(fitted, Temperature)
    # The slider shows no intervals, and with one task there are none to draw.
    one_task = pl.Series([""]).new_from_index(0, len(stated))
    temperatures = sorted({*_STOPS, fitted.temperature})
    stops = []
    for temperature in temperatures:
        scaled = (
            stated if temperature == 1 else Temperature(temperature=temperature).predict(stated)
        )
        scores = stats.score(scaled, outcome, one_task, metrics=_METRICS)
        shown = [METRIC_COLUMNS[name][1](scores.metrics[name].value or 0) for name in _METRICS]
        bins = [
            [
                found.lower,
                found.upper,
                found.n,
                round(found.confidence, 4),
                round(found.observed.value or 0, 4),
            ]
            for found in stats.reliability(scaled, outcome, one_task)
        ]
        readouts = [percent(scores.base_rate), percent(scores.mean_confidence), *shown]
        stops.append({"temperature": temperature, "readouts": readouts, "bins": bins})
    return {
        "label": group.label + f" ({group.unit}s)" * group.conditional,
        "stops": stops,
        "stated": temperatures.index(1),
        "fitted": temperatures.index(fitted.temperature),
    }
