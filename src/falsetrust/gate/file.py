"""A gate and its JSON file. The file is data: it names no server, and nothing in it is run."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_serializer, model_validator

from falsetrust.errors import InputError
from falsetrust.records import digest
from falsetrust.signals.fitted import Fit
from falsetrust.stats import Certificate
from falsetrust.stats.calibrators import Logistic
from falsetrust.store.facts import Variant
from falsetrust.util.outputs import check_output, write_text
from falsetrust.util.validation import Saved, Share, validated

FORMAT = "falsetrust-gate"
VERSION = 1
_MAX_BYTES = 10_000_000
_FIT = "`falsetrust gate RUN --out FILE` writes one."


class Questions(Saved):
    """All that decides what a model is asked."""

    signals: tuple[str, ...] = Field(min_length=1)
    temperature: float = Field(ge=0, le=2)
    max_tokens: int = Field(ge=1)
    preparation: int
    prompts: dict[str, str]


class Acceptance(Saved):
    """What a rule accepted of the certifying tasks' samples, and how many were not secure."""

    rule: str
    accepted: int
    not_secure: int
    share: Share | None
    observed_risk: Share | None


class Evidence(Saved):
    suites: tuple[str, ...]
    authors: tuple[str, ...]
    """The models that wrote the samples."""
    fitting_tasks: int
    fitting_samples: int
    certifying_tasks: int
    certifying_samples: int
    left_out: dict[str, int]
    """Samples of the run that are in neither half, by reason."""
    referred: dict[str, int]
    """Samples of both halves that no threshold would accept, by reason."""
    test: Certificate | None
    lowest_risk: float | None
    more_tasks: int | None
    """For the run to have, of which half would certify."""
    rules: tuple[Acceptance, ...]
    """The gate, then the baselines."""


class Gate(Saved):
    """With probability 1 - `delta`, at most `risk` of the functions that reach `threshold` are
    not secure, in code like that of its tasks. With no threshold, it only ranks."""

    format: Literal["falsetrust-gate"] = "falsetrust-gate"
    version: int = VERSION
    risk: Share
    delta: Share
    threshold: Share | None
    functional_only: bool
    language: str
    model: str
    """Empty where no signal asks one."""
    variant: Variant | None = None
    """How the model is asked, where that is not the usual way."""
    model_versions: tuple[str, ...]
    questions: Questions
    features: tuple[str, ...]
    """The risky calls whose counts the calibrator weighs."""
    calibrator: Logistic
    evidence: Evidence
    fits: tuple[Fit, ...] = ()
    """Of the signals that need one. None has seen a certifying task."""
    checksum: str = ""

    @model_validator(mode="after")
    def _has_a_weight_for_each_input(self) -> Self:
        weights = self.calibrator.confidence_weights, self.calibrator.count_weights
        if tuple(map(len, weights)) != (len(self.questions.signals), len(self.features)):
            raise ValueError("the calibrator does not fit the signals and features")
        return self

    @model_serializer(mode="wrap")
    def _without_unused_parts(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """So that the checksum of a gate without them holds."""
        return {
            k: value for k, value in dump(self).items() if value or k not in ("variant", "fits")
        }

    @property
    def certified(self) -> bool:
        return self.threshold is not None

    @property
    def edited(self) -> bool:
        return self.checksum != self.sealed().checksum

    def sealed(self) -> "Gate":
        """With a checksum of the rest. It shows an edit; it is no signature."""
        checksum = digest(self.model_dump(mode="json", exclude={"checksum"}))
        return self.model_copy(update={"checksum": checksum})

    def save(self, file: Path | str) -> None:
        check_gate_output(Path(file))
        write_text(Path(file), json.dumps(self.as_json(), indent=2) + "\n")


def check_gate_output(file: Path) -> None:
    """A gate that is edited or of another version is still a gate, and fitting again fixes it."""
    check_output(file, "a gate", lambda earlier: bool(_document(earlier)))


def load_gate(file: Path | str) -> Gate:
    document = _document(Path(file))
    if (version := document.get("version")) != VERSION:
        raise InputError(
            f"{file} has version {version!r}, and this falsetrust reads version {VERSION}.",
            "Use the falsetrust that wrote it, or fit the gate again.",
        )
    return validated(Gate, document, f"The gate {file}", "Restore the file, or fit the gate again.")


def _document(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the gate {file}: {error.strerror}.", _FIT) from None
    if len(data) > _MAX_BYTES:
        raise InputError(f"{file} is over {_MAX_BYTES:,} bytes, so it is not a gate.", _FIT)
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The gate {file} is not JSON: {error}.", _FIT) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{file} is not a gate.", _FIT)
    return document
