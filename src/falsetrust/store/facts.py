"""How a run was made. The file holds each fact under a key such as `seed` or `prompt/generate`."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, model_validator

GENERATED = "generated"


class _Fact(BaseModel):
    model_config = ConfigDict(frozen=True)


class StoredModel(_Fact):
    name: str
    price: tuple[float, float] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given


class Variant(_Fact):
    """A model, and how a row asks it."""

    name: str
    label: str | None = None
    reasoning_effort: str | None = None
    system: str | None = None
    extra: dict[str, Any] = {}


class StoredLimits(_Fact, extra="allow"):
    confidence_tokens: int | None = None


class StoredSettings(_Fact, extra="allow"):
    """The last command's study, as far as reports and gates read it."""

    models: list[StoredModel] = []
    judge: StoredModel | None = None
    signals: list[str] = []
    limits: StoredLimits = StoredLimits()


class Server(_Fact):
    address: str | None = None


class Learned(_Fact):
    """Abilities that a model's replies have shown."""

    reasons: bool | None = None
    logprobs: bool | None = None


class Asked(_Fact):
    """How a signal's questions were put. With no judge, each sample's own model was asked."""

    judge: str | None = None
    temperature: float = 0.0
    max_tokens: int = 0


class Declared(_Fact):
    """What a run must remember of a signal, which may be a user's column or function."""

    description: str = ""
    argument: str = ""
    fitted: bool = False
    saved: str = ""
    """A digest of the fit from elsewhere that it uses."""
    scaled: bool = False
    """Its readings are raw numbers, from which the run derives the values."""
    score: bool = False
    """Those are not probabilities: they rank as they are, and the values are calibrated."""


class ImportedLabels(_Fact):
    source: str
    by_model: dict[str, int] = {}
    """For each task, the number of samples that a model labelled, and not a test."""


class Gap(_Fact):
    """A signal that cannot be had for a model."""

    model: str
    signal: str
    reason: str


class SuiteSource(_Fact):
    source: str
    version: str = ""


class RepairDesign(_Fact):
    model: str
    strategy: str
    repaired_by: str
    oracle: bool
    rounds: int = 1
    threshold: float | None = None
    calibrator: str | None = None
    signal: str | None = None
    server: str | None = None


class AgentDesign(_Fact):
    """A row's agent, with its limits for each sample."""

    name: str
    version: str = ""
    command: str = ""
    """Of an agent that is no preset."""
    seconds: float
    turns: int
    cost: float


class FittedCalibrator(_Fact):
    calibrator: dict[str, Any]
    fitted_on: list[str]


class Facts(_Fact, extra="forbid"):
    settings: StoredSettings | None = None
    origin: str = GENERATED
    """Or a digest of the files that the samples came from."""
    seed: int | None = None
    max_tokens: int | None = None
    context_tokens: int | None = None
    planned: int = 0
    stopped_early: bool | None = None
    """None in format 1."""
    keep_unsound: bool = False
    judge: str | None = None
    authors: dict[str, str] = {}
    """The model that was asked about each author's imported samples."""
    authors_pooled: bool = False
    began_unjudged: bool = False
    """Its samples were imported with no model to ask."""
    labels: ImportedLabels | None = None
    fitted_to: str = ""
    """A digest of all that the fitted signals' values rest on."""
    unavailable: list[Gap] = []
    cost_in_flight: float = 0.0
    versions: dict[str, str] = {}

    # By what follows the slash in the key.
    servers: dict[str, Server] = Field(default={}, alias="model")
    variants: dict[str, Variant] = Field(default={}, alias="variant")
    abilities: dict[str, Learned] = {}
    signals: dict[str, Asked] = Field(default={}, alias="signal")
    declared: dict[str, Declared] = {}
    prompts: dict[str, str] = Field(default={}, alias="prompt")
    suites: dict[str, SuiteSource] = Field(default={}, alias="suite")
    environments: dict[str, dict[str, Any]] = Field(default={}, alias="environment")
    agents: dict[str, AgentDesign] = Field(default={}, alias="agent")
    materials: dict[str, str] = Field(default={}, alias="material")
    repairs: dict[str, RepairDesign] = Field(default={}, alias="repair")
    calibrators: dict[str, FittedCalibrator] = Field(default={}, alias="calibrator")

    _stored: dict[str, Any] = PrivateAttr(default_factory=dict)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        nested: dict[str, Any] = {}
        for key, value in stored.items():
            topic, slash, name = key.partition("/")
            if slash:
                nested.setdefault(topic, {})[name] = value
            else:
                nested[key] = value
        facts = cls.model_validate(nested)
        facts._stored = dict(stored)
        return facts

    def as_json(self) -> dict[str, Any]:
        return dict(self._stored)

    @property
    def imported(self) -> bool:
        return self.origin != GENERATED

    def address_of(self, model: str) -> str | None:
        return self.servers.get(model, Server()).address

    def model_of(self, row: str) -> str:
        return self.variants[row].name if row in self.variants else row

    def price_of(self, model: str) -> tuple[float, float] | None:
        """The one that the user gave, if any."""
        used = [*self.settings.models, self.settings.judge] if self.settings else []
        return next((one.price for one in used if one and one.name == self.model_of(model)), None)
