"""What depends only on the order of the confidences: AUROC and the isotonic fit."""

from functools import cached_property

import numpy as np
from scipy.optimize import isotonic_regression

from falsetrust.stats.bootstrap import Bootstrap, ratio
from falsetrust.stats.columns import Floats

# Draws merge neighbouring confidences down to this many levels. The figures themselves don't.
_LEVELS = 256


class Ranking:
    """Rows and positive outcomes at each distinct confidence, in the data and in each draw."""

    def __init__(self, p: Floats, y: Floats, draws: Bootstrap) -> None:
        distinct, level = np.unique(p, return_inverse=True)
        self._exact = np.bincount(level, y).astype(float), np.bincount(level).astype(float)
        if len(distinct) > _LEVELS:
            before = np.cumsum(self._exact[1]) - self._exact[1]
            level = (before * _LEVELS / len(p)).astype(np.int64)[level]
        levels = int(level.max()) + 1
        self._positive = draws.sums(y, level, levels)
        self._rows = draws.sums(None, level, levels)

    def auroc(self) -> Floats:
        return _centred(_auroc(self._positive, self._rows), _auroc(*self._exact))

    @cached_property
    def recalibrated_brier(self) -> tuple[Floats, Floats]:
        """The Brier score after the data's isotonic fit, and each draw's gain from refitting."""
        positive, rows = self._positive, self._rows
        fits = _isotonic(positive, rows)
        kept = _brier(fits[0], positive, rows)
        exact = _brier(_isotonic(*self._exact), *self._exact)
        return _centred(kept, exact), kept - _brier(fits, positive, rows)


def _centred(figure: Floats, exact: Floats) -> Floats:
    return figure - float(figure[0]) + exact


def _auroc(positive: Floats, rows: Floats) -> Floats:
    negative = rows - positive
    beaten = np.cumsum(negative, axis=-1) - negative / 2
    return ratio((positive * beaten).sum(axis=-1), positive.sum(axis=-1) * negative.sum(axis=-1))


def _isotonic(positive: Floats, rows: Floats) -> Floats:
    """All draws in one call: each is lifted above the one before, so none is pooled with it."""
    fit, held = np.zeros(rows.shape), rows > 0
    lift = 2 * np.nonzero(np.atleast_2d(held))[0]
    fit[held] = isotonic_regression(positive[held] / rows[held] + lift, weights=rows[held]).x - lift
    return fit


def _brier(fit: Floats, positive: Floats, rows: Floats) -> Floats:
    return ratio((rows * fit**2 + positive * (1 - 2 * fit)).sum(axis=-1), rows.sum(axis=-1))
