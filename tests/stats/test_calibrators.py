import json

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from support.simulated import World

from falsetrust import stats
from falsetrust.errors import InputError


def test_parameters_are_recovered():
    rng = np.random.default_rng(0)
    z, counts = rng.normal(0, 2, (20_000, 2)), rng.poisson(1, (20_000, 2)) * [1, 0]
    p, toss = expit(z), rng.random(20_000)
    found = stats.fit_calibrator("temperature", p[:, 0], toss < expit(z[:, 0] / 2))
    assert found.temperature == pytest.approx(2, abs=0.1)
    found = stats.fit_calibrator("platt", p[:, 0], toss < expit(z[:, 0] / 2 - 1))
    assert (found.slope, found.intercept) == pytest.approx((0.5, -1), abs=0.05)
    y = toss < expit(z @ [1, 0.5] - 2 * np.log1p(counts[:, 0]))
    found = stats.fit_calibrator("logistic", p, y, counts)
    assert found.confidence_weights + found.count_weights == pytest.approx((1, 0.5, -2, 0), abs=0.1)


@pytest.mark.parametrize("seed", range(20))
def test_neither_a_risky_call_nor_a_lower_confidence_raises_the_probability(seed):
    rng = np.random.default_rng(seed)
    z, counts = rng.normal(0, 2, (200, 2)), rng.poisson(0.5, (200, 6))
    y = rng.random(200) < expit(z @ rng.normal(size=2) + np.log1p(counts) @ rng.normal(0, 2, 6))
    fitted = stats.fit_calibrator("logistic", expit(z), y, counts)
    before = fitted.predict(expit(z), counts)
    for call in np.eye(6):
        assert (fitted.predict(expit(z), counts + call) <= before).all()
    for doubt in np.eye(2):
        assert (fitted.predict(expit(z - doubt), counts) <= before).all()
    assert fitted.monotone() == fitted


@pytest.mark.parametrize("spread", [0.01, 1, 6])
def test_a_regression_is_that_of_scikit_learn_on_the_features_that_keep_their_sign(spread):
    rng = np.random.default_rng(0)
    z, counts = rng.normal(0, 1, 500).clip(-2, 2), rng.poisson(1, (500, 2))
    y = rng.random(500) < expit(z + np.log1p(counts) @ [-2, 2])
    target = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / ((~y).sum() + 2))

    def expected(strength, *columns):
        model = LogisticRegression(C=1 / strength, solver="newton-cholesky", tol=1e-12)
        rows = np.tile(np.column_stack(columns), (2, 1))
        model.fit(rows, np.repeat([1, 0], 500), np.append(target, 1 - target))
        return pytest.approx([*model.intercept_, *model.coef_[0]], rel=1e-6, abs=1e-6)

    z *= spread
    found = stats.fit_calibrator("logistic", expit(z), y, counts)
    kept = [found.intercept, *found.confidence_weights, found.count_weights[0]]
    assert (kept, found.count_weights[1]) == (expected(1, z, np.log1p(counts[:, 0])), 0)
    found = stats.fit_calibrator("platt", expit(z), y)
    assert [found.intercept, found.slope] == expected(1e-6, z)


def test_isotonic_predicts_as_scikit_learn_does():
    p, y, _ = World(gap=0.3).draw(30, np.random.default_rng(0))
    at = np.linspace(0, 1, 500)
    expected = IsotonicRegression(out_of_bounds="clip").fit(p, y).predict(at)
    assert stats.fit_calibrator("isotonic", p, y).predict(at) == pytest.approx(expected, abs=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", stats.CALIBRATORS)
@pytest.mark.parametrize(
    ("p", "y"),
    [
        ([0.9] * 20, [0] * 20),
        ([0.9] * 20, [1, 0] * 10),
        ([0.5] * 20, [1, 0] * 10),
        ([0, 1] * 10, [0, 1] * 10),
        ([0, 1] * 10, [1, 0] * 10),
        ([0.2, 0.9] * 10, [1] * 20),
        ([0.7, None], [1, 1]),
    ],
)
def test_awkward_data_gives_a_calibrator_that_survives_json(kind, p, y):
    fitted = stats.fit_calibrator(kind, p, y, [[0, 1]] * len(p))
    loaded = stats.load_calibrator(json.loads(json.dumps(fitted.as_json(), allow_nan=False)))
    assert loaded == fitted
    *answers, missing = loaded.predict([0, 0.9, 1, None], [[0, 1]] * 4)
    assert np.isnan(missing)
    assert all(0 <= answer <= 1 for answer in answers)
    if kind != "temperature" and len(set(p)) == 1:
        assert answers == pytest.approx([np.mean(y)] * 3, abs=0.05)


def test_temperature_minimises_log_loss():
    p, y, _ = World(gap=0.1).draw(200, np.random.default_rng(0))
    best = stats.fit_calibrator("temperature", p, y).temperature
    losses = [
        stats.score(expit(logit(p) / (best * factor)), y, metrics=["log_loss"]).log_loss.value
        for factor in (0.95, 1, 1.05)
    ]
    assert np.argmin(losses) == 1


@pytest.mark.parametrize(
    "document",
    [
        None,
        {"kind": "pickle"},
        {"kind": "temperature", "temperature": 0},
        {"kind": "platt", "slope": float("nan"), "intercept": 0},
        {"kind": "platt", "slope": 1, "intercept": 0, "code": "x"},
        {"kind": "isotonic", "stated": [0.5, 0.2], "calibrated": [0, 1]},
        {"kind": "isotonic", "stated": [0.5], "calibrated": [2]},
        {"kind": "isotonic", "stated": [0.5], "calibrated": []},
    ],
)
def test_a_damaged_calibrator_is_refused(document):
    with pytest.raises(InputError, match="not valid"):
        stats.load_calibrator(document)


def test_a_calibrator_refuses_other_columns_than_it_was_fitted_on():
    fitted = stats.fit_calibrator("logistic", [0.2, 0.9], [0, 1], [[1], [0]])
    with pytest.raises(InputError, match="fitted on"):
        fitted.predict([0.5])


def test_the_split_keeps_tasks_whole_whatever_the_row_order():
    task = np.array([f"task{number % 101}" for number in range(1000)])
    fitting = stats.split_by_task(task)
    assert len(set(task[fitting])) == 50
    assert not set(task[fitting]) & set(task[~fitting])
    assert (stats.split_by_task(task[::-1]) == fitting[::-1]).all()
    assert (stats.split_by_task(task, seed=1) != fitting).any()


def test_the_comparison_is_held_out_and_shows_the_base_rate_to_be_useless():
    p, y, task = World(1, gap=0.4, seen=3).draw(200, np.random.default_rng(0))
    counts, fitting = np.zeros((4000, 16)), stats.split_by_task(task)
    p[np.flatnonzero(~fitting)[0]] = np.nan
    found = {row.name: row for row in stats.compare_calibrators(p, y, task, counts)}
    assert list(found) == ["raw", "base_rate", *stats.CALIBRATORS]
    assert {(row.scores.n, row.scores.missing) for row in found.values()} == {(1999, 1)}
    assert found["base_rate"].scores.ece_within_noise
    assert found["base_rate"].scores.brier_skill.value <= 0
    # Platt's curve cannot follow a confidence that is merely shifted, so it gains less.
    assert found["platt"].scores.brier_skill.value > 0
    assert found["isotonic"].scores.brier_skill.low > 0
    assert found["platt"].brier_change.high < 0
    flipped = stats.compare_calibrators(p, np.where(fitting, y, ~y), task, counts)
    assert [row.calibrator for row in flipped] == [row.calibrator for row in found.values()]


def test_one_task_cannot_be_split():
    with pytest.raises(InputError, match="Too few tasks"):
        stats.compare_calibrators([0.5, 0.6], [0, 1], ["a", "a"])


def counted(code, language="python"):
    counts = zip(stats.RISKY_CALLS, stats.risky_calls(code, language), strict=True)
    return {name: count for name, count in counts if count}


EXAMPLES = {
    "eval": "eval (text)",
    "shell": "run(command, shell = True)",
    "process": "subprocess.Popen(command)",
    "deserialize": "pickle.loads(data)",
    "yaml_load": "yaml.load(file)",
    "xml_parse": "ET.fromstring(text)",
    "sql": "cursor.execute(query)",
    "file_open": "with open(path) as file:",
    "archive": "tar.extractall(folder)",
    "weak_hash": "hashlib.md5(data)",
    "weak_random": "random.choice(letters)",
    "unverified": "context.check_hostname = False",
    "network": "requests.get(url)",
    "markup": "render_template_string(page)",
    "permissions": "os.chmod(path, 0o777)",
    "raw_memory": "libc.strcpy(to, source)",
}


@pytest.mark.parametrize("name", stats.RISKY_CALLS)
def test_each_risky_call_counts_in_code_but_not_in_comments_or_strings(name):
    call = EXAMPLES[name]
    assert counted(f"url = 'a#b'; {call}\n{call}") == {name: 2}
    assert counted(f'"""It\'s\n{call}\n"""\n# {call}\nx = "\\"{call}"') == {}


@pytest.mark.parametrize(
    ("code", "language", "expected"),
    [
        ("ast.literal_eval(x); model.eval(); yaml.safe_load(x)", "python", {}),
        ("yaml.load(x, Loader=yaml.SafeLoader); platform.system()", "python", {}),
        ("SystemRandom().choice(x); pattern.exec(x)", "javascript", {}),
        ('f"{eval(x)} eval(y)"', "python", {"eval": 1}),
        ("x = 'unclosed\nhalf = a // eval(b)", "python", {"eval": 1}),
        ("/* gets(a) */ strcpy(a, b); // system(c)", "c", {"raw_memory": 1}),
        ("# eval($a)\nunserialize($b);", "php", {"deserialize": 1}),
    ],
)
def test_risky_calls_in_context(code, language, expected):
    assert counted(code, language) == expected
