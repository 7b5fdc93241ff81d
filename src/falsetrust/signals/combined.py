"""One calibrated probability from a run's other signals. A lower input never raises it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import scipy

from falsetrust.signals import Input, SignalInput, needs_of
from falsetrust.signals.fitted import Blend, Features, FittedSignal, Names, Parameters
from falsetrust.stats.columns import Bools, Floats

_MOST_BLENDS = 16
_CLIP = 0.005
"""A stated 0 or 1 would otherwise outweigh every other signal."""


class Combined(FittedSignal):
    """Its features are the values of `inputs`. Each set of them that samples have gets a blend."""

    name = "combined"
    description = "the run's other signals, weighed into one probability on other tasks"
    needs = frozenset({Input.FIT, Input.SIGNALS})

    def __init__(self, inputs: Sequence[str] = ()) -> None:
        self.inputs = list(inputs)

    def features(self, subjects: Sequence[SignalInput], /) -> Features:
        raise TypeError("The signals are read from the run.")

    def fit(self, features: Features, secure: Bools, families: Names) -> tuple[Parameters, Floats]:
        known = ~np.isnan(features)
        usual = [row for row, _ in Counter(map(tuple, known)).most_common(_MOST_BLENDS)]
        # A repair has no siblings to compare.
        alone = np.array([Input.COHORT not in needs_of(name) for name in self.inputs])
        blends = []
        for used in np.unique([*usual, *(usual & alone)], axis=0):
            if used.any():
                rows = known[:, used].all(axis=1)
                blend = Blend.fit(_logits(features[rows][:, used]), secure[rows], families[rows])
                blends.append({"uses": np.flatnonzero(used).tolist(), "blend": blend.model_dump()})
        parameters = {"inputs": self.inputs, "blends": blends}
        return parameters, self.predict(parameters, features)

    def predict(self, parameters: Parameters, features: Features) -> Floats:
        """By the blend that uses the most of what the sample has."""
        values = np.full(len(features), np.nan)
        for one in sorted(parameters["blends"], key=lambda one: len(one["uses"])):
            found = Blend(**one["blend"]).predict(_logits(features[:, one["uses"]]))
            values = np.where(np.isnan(found), values, found)
        return values


def _logits(values: Floats) -> Floats:
    logits: Floats = scipy.special.logit(np.clip(values, _CLIP, 1 - _CLIP))
    return logits


COMBINED = Combined()
