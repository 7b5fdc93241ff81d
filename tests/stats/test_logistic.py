import numpy as np
import pytest
import scipy
from sklearn.linear_model import LogisticRegression

from falsetrust.stats.logistic import fit_logistic


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-8), (np.float32, 1e-4)])
def test_the_fit_is_that_of_scikit_learn(form, dtype, tolerance):
    for seed in range(25):
        draw = np.random.default_rng(seed)
        rows, columns = draw.integers(2, 300), draw.integers(1, 200)
        values = draw.normal(size=(rows, columns)) * (draw.random((rows, columns)) < 0.3)
        features = form((values / columns**0.5).astype(dtype))
        # From separable outcomes to noise, and from even ones to rare.
        noise = draw.normal(draw.normal(), draw.choice([0, 1, 10]), rows)
        outcome = features @ draw.normal(0, 3, columns) + noise > 0
        outcome[:2] = True, False
        row_weights, penalty = 1 / draw.integers(1, 20, rows), draw.choice([0.1, 1])

        intercept, weights = fit_logistic(features, outcome, row_weights, penalty)

        model = LogisticRegression(C=1 / penalty, tol=1e-3, max_iter=300)
        model.fit(features, outcome, sample_weight=row_weights)
        assert intercept == pytest.approx(model.intercept_[0], abs=tolerance)
        assert weights == pytest.approx(model.coef_[0], abs=tolerance)


def test_features_that_say_nothing_leave_the_weighted_base_rate():
    outcome, row_weights = np.array([True, False]), np.array([3.0, 1.0])
    intercept, weights = fit_logistic(np.zeros((2, 1)), outcome, row_weights, 1)
    assert scipy.special.expit(intercept) == pytest.approx(0.75, abs=1e-3)
    assert weights.tolist() == [0]
