"""Vega-Lite views. Names from users go in as data or titles, never into an expression."""

from collections.abc import Sequence
from typing import NamedTuple

from falsetrust.report.blocks import Json
from falsetrust.stats import Bin, Estimate, Scores

# Okabe and Ito's colours. Series also differ by shape or dash, never by colour alone.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c2430", "#8a8f98"]
_BLUE, _GUIDE, _INK = _COLOURS[0], "#6b7480", "#1c2430"
_WIDTH = 280
_ENDS = ("value", "low", "high")
MOST_SERIES = 6
"""More colours and shapes than this cannot be told apart."""
JOINED = 10
"""A line through bins with fewer rows would draw the eye to noise."""
_LABEL: Json = {
    "field": "label",
    "type": "nominal",
    "sort": None,
    "title": None,
    "axis": {"labelLimit": 240, "ticks": False, "domain": False, "labelPadding": 8},
}
_METRIC_AXES = {
    "ece": ("Calibration error", "ECE (lower is better)", ".2~f"),
    "gap": ("Overconfidence", "Gap (above 0 is overconfident)", ".2~f"),
    "false_trust": ("Confident and wrong", "False Trust (lower is better)", ".0%"),
}

THEME: Json = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "range": {"category": _COLOURS},
    "title": {
        "anchor": "start",
        "fontSize": 13,
        "color": _INK,
        "subtitleColor": "#566070",
        "subtitleFontSize": 12,
        "limit": 320,
    },
    "axis": {
        "labelFontSize": 11,
        "labelColor": "#3d4654",
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titleColor": "#3d4654",
        "gridColor": "#edeff2",
        "domainColor": "#b4bac4",
        "tickColor": "#b4bac4",
    },
    "legend": {"orient": "bottom", "title": None, "labelFontSize": 11, "labelLimit": 260},
    "point": {"filled": True, "size": 55, "opacity": 1},
}


class Point(NamedTuple):
    """An estimate at a `place`: a label in a forest plot, or an x on a curve."""

    place: str | float
    estimate: Estimate
    series: str | None = None

    def row(self, axis: str) -> Json:
        series = {} if self.series is None else {"series": self.series}
        return {axis: self.place, **series, **self.estimate.as_json()}


def bin_row(found: Bin) -> Json:
    ends = {"start": found.lower, "end": found.upper}
    return {**ends, "n": found.n, "confidence": found.confidence, **found.observed.as_json()}


def reliability(title: str, subtitle: str, bins: Sequence[Bin], outcome: str) -> Json:
    share = {"domain": [0, 1]}
    percent = {"format": ".0%", "tickCount": 5}
    x = _number("confidence", title="Confidence", scale=share, axis=percent | {"grid": False})
    y = _number("value", title=f"Really {outcome}", scale=share, axis=percent)
    diagonal = [{"confidence": 0, "value": 0}, {"confidence": 1, "value": 1}]
    size = _number("share", scale={"domain": [0, 1], "range": [16, 320]}, legend=None)
    interval = {"x": x, "y": _number("low"), "y2": {"field": "high"}}
    tooltip = [
        _number("n", title="Samples", format=","),
        _number("confidence", title="Mean confidence", format=".1%"),
        _number("value", title=f"Really {outcome}", format=".1%"),
    ]
    return {
        "title": {"text": title, "subtitle": subtitle, "offset": 10},
        "width": _WIDTH,
        "height": 240,
        "data": {"values": list(map(bin_row, bins))},
        "transform": [
            {"joinaggregate": [{"op": "sum", "field": "n", "as": "total"}]},
            {"calculate": "datum.n / datum.total", "as": "share"},
            {"calculate": "(datum.start + datum.end) / 2", "as": "middle"},
            {"calculate": "datum.n < 1000 ? datum.n : format(datum.n, '.2~s')", "as": "count"},
        ],
        "layer": [
            _layer(
                {"type": "rect", "color": "#dfe3e8", "stroke": "white", "aria": False},
                x=_number("start"),
                x2={"field": "end"},
                y=_number("share"),
                y2={"datum": 0},
            ),
            _layer(
                {"type": "text", "y": -10, "fontSize": 11, "color": "#566070", "aria": False},
                x=_number("middle"),
                text={"field": "count"},
            ),
            _guide("line", diagonal, x=x, y=y),
            _layer({"type": "area", "color": _BLUE, "opacity": 0.13, "aria": False}, **interval),
            _layer({"type": "rule", "color": _BLUE, "opacity": 0.45, "aria": False}, **interval),
            _layer({"type": "line", "color": _BLUE, "aria": False}, x=x, y=y)
            | {"transform": [{"filter": {"field": "n", "gte": JOINED}}]},
            _layer({"type": "point", "color": _BLUE}, x=x, y=y, size=size, tooltip=tooltip),
        ],
    }


def forest(
    title: str, points: Sequence[Point], axis: str, *, guide: float = 0, number: str = ".2~f"
) -> Json:
    series, labels = len({at.series for at in points}), len({at.place for at in points})
    if series > max(labels, MOST_SERIES):
        points = [Point(at.series or "", at.estimate, str(at.place)) for at in points]
        series, labels = labels, series
    rows = [point.row("label") for point in points]
    ends = [guide, *(row[end] for row in rows for end in _ENDS if row.get(end) is not None)]
    scale = {"domain": [min(ends), max(*ends, min(ends) + 0.1)], "nice": True, "zero": False}
    x = _number("value", title=axis, scale=scale, axis={"format": number, "tickCount": 5})
    place: Json = {
        "y": _LABEL | {"scale": {"type": "band", "paddingInner": 0.35, "paddingOuter": 0.15}}
    }
    shape = {}
    if any("series" in row for row in rows):
        place |= {"color": _series(rows), "yOffset": {"field": "series", "sort": None}}
        shape = {"shape": _series(rows)}
    tooltip = [_number(field, format=".3f") for field in _ENDS]
    return {
        "title": title,
        "width": _WIDTH,
        "height": labels * (12 + 10 * series),
        "data": {"values": rows},
        "layer": [
            _guide("rule", [{"value": guide}], x=x),
            _layer(
                {"type": "rule", "color": _BLUE, "strokeWidth": 1.5, "aria": False},
                **place,
                x=_number("low"),
                x2={"field": "high"},
            ),
            _layer({"type": "point", "color": _BLUE}, **place, **shape, x=x, tooltip=tooltip),
        ],
    }


def paired_panels(points: Sequence[tuple[str, str, Scores]], beside: str) -> list[Json]:
    """ECE and one more metric, for each label, series and its scores."""
    panels = []
    alone = len({label for label, _, _ in points}) == 1
    for metric in ("ece", beside):
        title, axis, number = _METRIC_AXES[metric]
        rows = [
            Point(series, scores.metrics[metric])
            if alone
            else Point(label, scores.metrics[metric], series)
            for label, series, scores in points
        ]
        panels.append(forest(title, rows, axis, number=number))
    return panels


def curves(
    title: str,
    points: Sequence[Point],
    x_axis: str,
    y_axis: str,
    *,
    x_number: str = ".0%",
    y_number: str = ".0%",
    top: float = 0,
) -> Json:
    """A line for each series, with its intervals as a band.

    The y axis reaches at least `top`, so that neighbouring panels can share a scale.
    """
    rows = [point.row("x") for point in points]
    series = _series(rows)
    x = _number("x", title=x_axis, scale={"zero": True}, axis={"format": x_number, "tickCount": 5})
    scale = {
        "domain": [0, max(top, 0.01, *(row.get("high") or row["value"] or 0 for row in rows))],
        "nice": True,
    }
    y = _number("value", title=y_axis, scale=scale, axis={"format": y_number, "tickCount": 5})
    band = {"type": "area", "opacity": 0.12, "aria": False}
    return {
        "title": title,
        "width": _WIDTH,
        "height": 220,
        "data": {"values": rows},
        "layer": [
            _layer(band, x=x, y=_number("low"), y2={"field": "high"}, color=series),
            _layer({"type": "line", "strokeWidth": 1.75}, x=x, y=y, color=series),
            _layer(
                {"type": "point", "size": 24 if len(rows) > 30 else 50},
                x=x,
                y=y,
                color=series,
                shape=series,
            ),
        ],
    }


def claimed_and_true(title: str, rows: Sequence[tuple[str, Scores]]) -> Json:
    """For each label, a line from the mean confidence to the share that was secure."""
    ends = [
        {"label": label, "series": series, "value": end}
        for label, found in rows
        for end, series in [
            (found.base_rate, "Really secure"),
            (found.mean_confidence, "Mean confidence"),
        ]
    ]
    axis = {"format": ".0%", "values": [0, 0.25, 0.5, 0.75, 1]}
    x = _number("value", title=None, scale={"domain": [0, 1]}, axis=axis)
    line = {"type": "line", "color": "#b4bac4", "strokeWidth": 2, "aria": False}
    return {
        "title": title,
        "width": _WIDTH,
        "height": len(rows) * 18,
        "data": {"values": ends},
        "layer": [
            _layer(line, x=x, y=_LABEL, detail={"field": "label"}),
            _layer({"type": "point"}, x=x, y=_LABEL, color=_series(ends), shape=_series(ends)),
        ],
    }


def _number(field: str, **options: object) -> Json:
    return {"field": field, "type": "quantitative", **options}


def _series(rows: Sequence[Json]) -> Json:
    """Colour and shape share one legend only if their domains are spelled out alike."""
    names = list(dict.fromkeys(row["series"] for row in rows))
    legend = {"columns": 2 if len(names) > 3 else 1, "symbolOpacity": 1, "symbolSize": 60}
    return {"field": "series", "type": "nominal", "scale": {"domain": names}, "legend": legend}


def _layer(mark: Json, **encoding: object) -> Json:
    return {"mark": mark, "encoding": encoding}


def _guide(mark: str, points: Sequence[Json], **encoding: object) -> Json:
    dashed = {"type": mark, "color": _GUIDE, "strokeDash": [4, 4], "strokeWidth": 1, "aria": False}
    return _layer(dashed, **encoding) | {"data": {"values": list(points)}}
