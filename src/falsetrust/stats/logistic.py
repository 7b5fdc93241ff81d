"""Logistic regression on many features, dense or sparse, with weighted rows and an L2 penalty."""

from typing import Any

import numpy as np
import scipy

from falsetrust.stats.columns import Bools, Floats

# The fit stops early, so these decide its result. They are as in scikit-learn's
# `LogisticRegression(tol=1e-3, max_iter=300)`, as are the start at 0 and the scale of the loss.
_STOP = {"gtol": 1e-3, "maxiter": 300, "maxls": 50, "ftol": 64 * np.finfo(float).eps}


def fit_logistic(
    features: Any, outcome: Bools, row_weights: Floats, penalty: float
) -> tuple[float, Floats]:
    """The intercept and weights with the least weighted log loss + penalty * |weights|² / 2.

    `features` is an array of floats, or a sparse one. Both outcomes must occur.
    """
    total = row_weights.sum()
    shares, strength = row_weights / total, penalty / total
    transposed, sign = features.T, np.where(outcome, -1.0, 1.0)

    def loss_and_gradient(fitted: Floats) -> tuple[float, Floats]:
        weights, intercept = fitted[:-1], fitted[-1]
        # A product with a wider type would copy all the features at every step.
        wrong = sign * (features @ weights.astype(features.dtype) + intercept)
        loss = shares @ np.logaddexp(0, wrong) + strength * (weights @ weights) / 2
        errors = shares * sign * scipy.special.expit(wrong)
        slopes = transposed @ errors.astype(features.dtype) + strength * weights
        return float(loss), np.append(slopes, errors.sum())

    start = np.zeros(features.shape[1] + 1)
    best = scipy.optimize.minimize(
        loss_and_gradient, start, method="L-BFGS-B", jac=True, options=_STOP
    ).x
    return float(best[-1]), best[:-1]
