"""The two kinds of gate, and their JSON file.

The file is data: it names no server, and nothing in it is run.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from pydantic import AwareDatetime, Field, model_serializer, model_validator

from falsetrust.errors import InputError
from falsetrust.gate.policy import Policy
from falsetrust.records import digest
from falsetrust.signals.fitted import Fit
from falsetrust.stats import Certificate
from falsetrust.stats.calibrators import Logistic
from falsetrust.store.facts import Variant
from falsetrust.util.outputs import check_output, write_text
from falsetrust.util.validation import Saved, Share, validated

FORMAT = "falsetrust-gate"
_MAX_BYTES = 10_000_000
_OPTIONAL = ("variant", "fits", "other_languages", "signal_threshold")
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
    """For the run to have, in both halves if it is split."""
    rules: tuple[Acceptance, ...]
    """The gate, then the baselines."""


class BaseGate(Saved):
    """What it takes to ask the same questions again."""

    format: Literal["falsetrust-gate"] = "falsetrust-gate"
    version: int
    delta: Share
    threshold: float | None = Field(ge=0)
    model: str
    """Empty where no signal asks one."""
    variant: Variant | None = None
    """How the model is asked, where that is not the usual way."""
    model_versions: tuple[str, ...]
    questions: Questions
    features: tuple[str, ...]
    """The names of the counts that the calibrator weighs."""
    calibrator: Logistic | None
    fits: tuple[Fit, ...] = ()
    """Of the signals that need one. None has seen what the threshold was certified on."""
    checksum: str = ""

    @model_validator(mode="after")
    def _has_a_weight_for_each_input(self) -> Self:
        weights = 1, 0
        if self.calibrator:
            weights = len(self.calibrator.confidence_weights), len(self.calibrator.count_weights)
        if weights != (len(self.questions.signals), len(self.features)):
            raise ValueError("the calibrator does not fit the signals and features")
        return self

    @model_serializer(mode="wrap")
    def _without_unused_parts(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """So that the checksum of a gate without them holds."""
        unused: tuple[object, ...] = (None, [], (), {})
        return {k: v for k, v in dump(self).items() if k not in _OPTIONAL or v not in unused}

    @property
    def certified(self) -> bool:
        return self.threshold is not None

    @property
    def edited(self) -> bool:
        return self.checksum != self.sealed().checksum

    def sealed(self) -> Self:
        """With a checksum of the rest. It shows an edit; it is no signature."""
        checksum = digest(self.model_dump(mode="json", exclude={"checksum"}))
        return self.model_copy(update={"checksum": checksum})

    def save(self, file: Path | str) -> None:
        check_gate_output(Path(file))
        write_text(Path(file), json.dumps(self.as_json(), indent=2) + "\n")


class Gate(BaseGate):
    """With probability 1 - `delta`, at most `risk` of the functions that reach `threshold` are
    not secure, in code like that of its tasks. With no threshold, it only ranks."""

    version: int = 1
    risk: Share
    threshold: Share | None
    signal_threshold: Share | None = None
    """Where one signal is used as it is, this decides, and `threshold` is its calibrated value."""
    functional_only: bool
    language: str
    other_languages: dict[str, int] = Field(default={})
    """Each with the version of its preparation."""
    calibrator: Logistic
    evidence: Evidence

    @property
    def preparations(self) -> dict[str, int]:
        return {self.language: self.questions.preparation} | self.other_languages


class Skipping(Saved):
    """How many changes a rule let skip review."""

    rule: str
    vulnerable: int
    missed: int
    ordinary: int
    skipped: int


class Trial(Saved):
    """Changes that had no part in a gate."""

    since: AwareDatetime | None
    rules: tuple[Skipping, ...]


class ChangeEvidence(Saved):
    tables: tuple[str, ...]
    fitting_changes: int
    fitting_vulnerable: int
    """Fixes played backwards among them."""
    split_date: AwareDatetime | None
    """The fit saw no dated change from then on."""
    last_date: AwareDatetime | None
    clusters: int
    """Of the vulnerable changes that back the promise."""
    left_out: dict[str, int]
    referred: dict[str, int]
    """Changes that no threshold would let skip, by reason."""
    lowest_miss: float | None
    more_clusters: int | None
    rules: tuple[Skipping, ...]
    """On the certifying changes: the gate, then the baselines."""
    trial: Trial | None
    seen: tuple[str, ...]
    """Digests of the vulnerable changes and their clusters, which are no news to `monitor`."""


class Standing(Saved):
    status: Literal["renewed", "revoked"]
    date: AwareDatetime
    why: str


class ChangeGate(BaseGate):
    """With probability 1 - `delta`, at most `miss` of the changes that bring in a vulnerability
    skip review, for flaws like those that it was certified on."""

    version: int = 2
    miss: Share
    policy: Policy
    languages: tuple[str, ...]
    """Of the changes that it was made from."""
    stored_answers: dict[str, tuple[Share | None, ...]]
    """The model's answers to the stored questions, by their digests."""
    evidence: ChangeEvidence
    standing: Standing | None = None

    @property
    def revoked(self) -> bool:
        return self.standing is not None and self.standing.status == "revoked"

    @property
    def name(self) -> str:
        """What a log knows it by, whatever its standing."""
        return digest(self.model_dump(mode="json", exclude={"checksum", "standing"}))[:16]


AnyGate: TypeAlias = Gate | ChangeGate


def check_gate_output(file: Path) -> None:
    """A gate that is edited or of another version is still a gate, and fitting again fixes it."""
    check_output(file, "a gate", lambda earlier: bool(_document(earlier)))


def load_gate(file: Path | str) -> AnyGate:
    document = _document(Path(file))
    place, fix = f"The gate {file}", "Restore the file, or fit the gate again."
    match document.get("version"):
        case 1:
            return validated(Gate, document, place, fix)
        case 2:
            return validated(ChangeGate, document, place, fix)
    raise InputError(
        f"{file} has version {document.get('version')!r}, and this falsetrust reads 1 and 2.",
        "Use the falsetrust that wrote it, or fit the gate again.",
    )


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
