"""`probe`: a linear probe on a local model's hidden states, as it reads code by any author."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, ConfigDict

from falsetrust.calls.endpoints import DEFAULT_MODEL
from falsetrust.errors import InputError, SetupError
from falsetrust.models.local.checkpoint import Checkpoint, first_line
from falsetrust.models.local.model import LocalModel
from falsetrust.records import digest
from falsetrust.signals import SignalInput
from falsetrust.signals.fitted import Blend, Features, FittedSignal, Names, Parameters, out_of_fold
from falsetrust.signals.learned import bare_code
from falsetrust.stats.columns import Bools, Floats
from falsetrust.stats.logistic import fit_logistic
from falsetrust.util.machine import cache_folder
from falsetrust.util.outputs import replacing
from falsetrust.util.validation import validated

if TYPE_CHECKING:
    from falsetrust.models.local.states import StateReader

_PENALTY = 0.1
"""On the squared weights, where each family weighs 1 and a typical row has length 1."""
_READING = threading.Lock()
"""Repairs are scored from many threads."""


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    revision: str | None
    """Of the model whose states it weighs. A folder has none."""
    intercept: float
    weights: list[float]
    blend: Blend


class Probe(FittedSignal):
    name = "probe"
    description = "a linear probe on a local model's hidden states, fitted on other tasks"

    def __init__(self, argument: str = "") -> None:
        self.argument = argument

    def configured(self, text: str) -> "Probe":
        folder = Path(name := text.removeprefix("local:")).expanduser()
        return Probe(str(folder.resolve()) if name and folder.is_dir() else name)

    def features(self, subjects: Sequence[SignalInput], /) -> Features:
        checkpoint = self._checkpoint()
        texts = list(map(bare_code, subjects))
        folder = cache_folder() / "probe" / digest(checkpoint.version, self.version)[:16]
        files, states = {text: folder / f"{digest(text)}.npy" for text in texts}, {}
        for text, file in files.items():
            with suppress(OSError, ValueError, EOFError):
                states[text] = np.load(file)
        if unread := [text for text in files if text not in states]:
            with _READING:
                for text, state in _reader(checkpoint).read(unread):
                    states[text] = state
                    # The state stands without its cache.
                    with (
                        suppress(InputError),
                        replacing(files[text]) as draft,
                        draft.open("wb") as stream,
                    ):
                        np.save(stream, state)
        return np.array([states[text] for text in texts])

    def fit(self, features: Features, secure: Bools, families: Names) -> tuple[Parameters, Floats]:
        def held_out(fit: Bools, scored: Bools) -> Floats:
            return _scores(
                *_regression(features[fit], secure[fit], families[fit]), features[scored]
            )

        scores = out_of_fold(families, held_out)[:, None]
        intercept, weights = _regression(features, secure, families)
        model = _Model(
            revision=self._checkpoint().revision,
            intercept=intercept,
            weights=weights,
            blend=Blend.fit(scores, secure, families),
        )
        return model.model_dump(mode="json"), model.blend.predict(scores)

    def predict(self, parameters: Parameters, features: Features) -> Floats:
        model = validated(_Model, parameters, "The fit of probe", "Fit it again.")
        if (model.revision, len(model.weights)) != (self._checkpoint().revision, features.shape[1]):
            raise InputError(
                "The probe was fitted on another version of its model.", "Fit it again."
            )
        return model.blend.predict(_scores(model.intercept, model.weights, features)[:, None])

    def _checkpoint(self) -> Checkpoint:
        spec = f"local:{self.argument}" if self.argument else DEFAULT_MODEL
        return LocalModel(spec, None, None).checkpoint


@lru_cache(maxsize=1)
def _reader(checkpoint: Checkpoint) -> "StateReader":
    from falsetrust.models.local.states import StateReader

    try:
        return StateReader(checkpoint)
    except (OSError, ValueError, RuntimeError) as error:
        raise SetupError(
            f"{checkpoint.source} could not be loaded ({first_line(error)}).",
            "Name another model, as probe:MODEL.",
        ) from None


def _regression(features: Features, secure: Bools, families: Names) -> tuple[float, list[float]]:
    """The intercept and weights. It standardises the states, and each family weighs the same."""
    if secure.all() or not secure.any():
        return 0, [0] * features.shape[1]
    _, family, sizes = np.unique(families, return_inverse=True, return_counts=True)
    centre = features.mean(axis=0)
    scale = (features.std(axis=0) + 1e-6) * features.shape[1] ** 0.5
    standard = (features - centre) / scale
    intercept, weights = fit_logistic(standard, secure, 1 / sizes[family], _PENALTY)
    weights /= scale
    return float(intercept - centre @ weights), weights.tolist()


def _scores(intercept: float, weights: list[float], features: Features) -> Floats:
    scores: Floats = intercept + features @ np.array(weights)
    return scores


PROBE = Probe()
