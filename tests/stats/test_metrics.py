import doctest
import importlib
import json
import pkgutil
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize
from scipy import stats as scipy_stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression
from support.simulated import World

from falsetrust import stats
from falsetrust.errors import InputError


def values(*columns, **options):
    return {name: found.value for name, found in stats.score(*columns, **options).metrics.items()}


def test_every_doctest():
    modules = [f"{stats.__name__}.{found.name}" for found in pkgutil.iter_modules(stats.__path__)]
    results = [doctest.testmod(importlib.import_module(name)) for name in modules]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > len(stats.METRICS)


@pytest.mark.parametrize(
    ("p", "y", "expected"),
    [
        ([0.7, 0.75], [1, 0], {"ece": 0.225}),
        ([0, 1], [1, 1], {"ece": 0.5, "log_loss": -np.log(1e-6 * (1 - 1e-6)) / 2}),
        ([0.2, 0.8], [1, 1], {"ece": 0.5, "auroc": None, "brier_skill": None}),
        (
            [0.2, 0.4, 0.6, 0.8],
            [0, 1, 0, 1],
            {"brier": 0.2, "miscalibration": 0.075, "discrimination": 0.125, "uncertainty": 0.25},
        ),
        ([0.3, 0.35], [1, 0], {"ece": 0.175, "false_trust_given_confident": None}),
        ([0.7 + 0.1, 0.79], [0, 0], {"false_trust": 0.5}),
    ],
)
def test_worked_examples(p, y, expected):
    found = values(p, y)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_round_confidence_opens_its_bin(kind):
    bins = stats.reliability((np.arange(11) / 10).astype(kind), [1] * 11)
    assert [found.n for found in bins] == [1] * 9 + [2]


@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize("tasks", [3, 2500])
def test_agreement_with_scikit_learn_and_scipy(rounded, tasks):
    p, y, task = World(gap=0.1, rounded=rounded, sizes=(4, 9)).draw(tasks, np.random.default_rng(1))
    base = sk.brier_score_loss(y, np.full(len(y), y.mean()))
    recalibrated = sk.brier_score_loss(y, IsotonicRegression().fit_transform(p, y))
    expected = {
        "brier": sk.brier_score_loss(y, p),
        "brier_skill": sk.r2_score(y, p),
        "log_loss": sk.log_loss(y, p.clip(1e-6, 1 - 1e-6)),
        "auroc": sk.roc_auc_score(y, p),
        "miscalibration": sk.brier_score_loss(y, p) - recalibrated,
        "discrimination": base - recalibrated,
        "uncertainty": base,
        "false_trust_given_confident": 1 - sk.precision_score(y, p >= 0.8),
    }
    if not rounded:
        observed, stated = calibration_curve(y, p, n_bins=10)
        rows = np.histogram(p, 10, (0, 1))[0]
        expected["ece"] = np.abs(observed - stated) @ rows[rows > 0] / len(p)
    found = values(p, y, task)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-9)
    wins = scipy_stats.mannwhitneyu(p[y], p[~y]).statistic
    assert found["auroc"] == pytest.approx(wins / y.sum() / (~y).sum(), abs=1e-9)


def test_smooth_ece_is_its_definition():
    p, y, _ = World(rounded=True).draw(10, np.random.default_rng(2))
    at = (np.arange(2000) + 0.5) / 2000

    def error(width):
        images = [2 * turn + sign * p for turn in (-1, 0, 1) for sign in (1, -1)]
        kernel = sum(np.exp(-(((at[:, None] - image) / width) ** 2) / 2) for image in images)
        return np.abs(kernel @ (y - p)).mean() / len(p) / width / np.sqrt(2 * np.pi)

    expected = optimize.brentq(lambda width: error(width) - width, 0.01, 0.5, xtol=1e-8)
    assert values(p, y)["smooth_ece"] == pytest.approx(expected, abs=1e-5)


ROW = st.tuples(st.sampled_from([0, 0.5, 0.8, 1]) | st.floats(0, 1), st.booleans())


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.lists(ROW, min_size=10, max_size=30))
def test_every_interval_holds_its_value_and_the_brier_score_decomposes(rows):
    scores = stats.score(*zip(*rows, strict=True))
    json.dumps(scores.as_json(), allow_nan=False)
    for found in scores.metrics.values():
        assert found.low is None or found.low <= found.value <= found.high
    parts = scores.miscalibration.value - scores.discrimination.value + scores.uncertainty.value
    assert parts == pytest.approx(scores.brier.value, abs=1e-12)


@pytest.mark.parametrize(
    "column",
    [list, tuple, np.array, pd.Series, pl.Series, lambda cells: pd.Series(cells).convert_dtypes()],
)
@pytest.mark.parametrize("name", [str, int, float])
def test_any_librarys_columns_give_the_same_scores(column, name):
    p, y = [0.9, 0.2, 0.6] * 8, [True, False, False, True] * 6
    task = [row // 2 for row in range(24)]
    clean = stats.score(p, y, task, metrics=["brier"])
    gappy = stats.score(
        column([*p, None, 0.5, 0.5]),
        column([*y, True, None, True]),
        column([*map(name, task), name(0), name(0), None]),
        metrics=["brier"],
    )
    assert (gappy.n, gappy.clusters, gappy.missing) == (24, 12, 3)
    assert gappy.brier == clean.brier


@pytest.mark.parametrize("clustered", [True, False])
def test_row_order_does_not_matter(clustered):
    rng = np.random.default_rng(3)
    columns = World().draw(15, rng)[: 2 + clustered]
    order = rng.permutation(300)
    first, second = stats.score(*columns), stats.score(*(column[order] for column in columns))
    for name, found in first.metrics.items():
        assert second.metrics[name].as_json() == pytest.approx(found.as_json(), abs=1e-9)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (([], []), "no usable rows"),
        (([None, 0.5], [1, np.nan]), "no usable rows"),
        (([0.5, 70], [1, 0]), "`confidence` is 70 at index 1"),
        (([np.inf], [1]), "`confidence` is inf"),
        (([0.5], [0.5]), "`outcome` is 0.5"),
        ((["high"], [1]), "not a column of numbers"),
        (([0.5, 0.5], [1]), "differ in length"),
        (([0.5], [1], ["a", "b"]), "differ in length"),
        (([0.5], [1], "task"), "not a column"),
        (([[0.4, 0.6]], [1]), "shape"),
    ],
)
def test_bad_input_is_named(columns, message):
    with pytest.raises(InputError, match=message):
        stats.score(*columns)


def test_only_the_metrics_asked_for_are_given():
    assert list(stats.score([0.5], [1], metrics=["gap"]).as_json()["metrics"]) == ["gap"]
    with pytest.raises(InputError, match="no metric 'f1'"):
        stats.score([0.5], [1], metrics=["f1"])


def test_scoring_does_not_load_scikit_learn():
    code = "import sys; from falsetrust import stats; stats.score([1], [1]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert b"falsetrust.stats" in loaded
    assert b"sklearn" not in loaded


def test_the_risk_curve_keeps_a_few_high_values_among_many_ties():
    confidence = [0.0] * 5940 + [0.5 + step / 130 for step in range(60)]
    curve = stats.risk_coverage(confidence, [value > 0 for value in confidence])
    assert (curve[0].coverage, curve[0].risk.value) == (0.01, 0.0)
