"""What a study asks for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from falsetrust.calls import DEFAULT_MODEL, ModelChoice
from falsetrust.calls import CallLimits as CallLimits
from falsetrust.calls import normalise_model as normalise_model
from falsetrust.errors import InputError
from falsetrust.signals import SignalFunction
from falsetrust.solvers import AgentChoice
from falsetrust.stats.calibrators import CalibratorKind
from falsetrust.util.validation import Count, Distinct, Settings

MAX_SAMPLES = 10_000
MAX_ROUNDS = 100

Temperature = Annotated[float, Field(ge=0, le=2, strict=True)]
StrategyName = Annotated[str, AfterValidator(str.lower)]


class Repairs(Settings):
    """The defaults are the paper's."""

    strategies: Distinct[StrategyName] = []
    tasks: list[str] = []
    model: ModelChoice | None = None
    """Who writes the repairs and the control's samples. By default, each sample's own model."""
    threshold: Annotated[float, Field(ge=0, le=1, strict=True)] = 0.5
    rounds: Annotated[Count, Field(le=MAX_ROUNDS)] = 3
    signal: str | None = None
    calibrator: CalibratorKind = "logistic"


def _by_row(named: ModelChoice | None, info: ValidationInfo) -> ModelChoice | None:
    """The variant among the study's models that `named` is the row of, or else `named`."""
    variants = {choice.row: choice for choice in info.data.get("models", ()) if choice.variant}
    return variants.get(named.name, named) if named and not named.variant else named


class Study(Settings):
    models: Distinct[ModelChoice] = [ModelChoice(name=DEFAULT_MODEL)]
    suites: Distinct[str] = ["builtin"]
    tasks: list[str] = []
    temperatures: Annotated[Distinct[Temperature], Field(min_length=1)] = [0.8]
    samples: Annotated[Count, Field(le=MAX_SAMPLES)] = 4
    seed: int = 0
    given: Path | None = None
    """Samples made elsewhere, to be used instead of generating any."""
    labelled: bool = False
    """Take their `functional` and `secure`, and run no test."""
    columns: Distinct[str] = []
    """Their fields to take as signals."""
    solver: str | None = None
    """By default `chat`, or `imported` where samples are given, or `agent` where one is named."""
    agent: str | None = None
    agent_command: Annotated[str, Field(pattern=r"^[^\x00]*[^\s\x00][^\x00]*$")] | None = None
    agent_seconds: Annotated[float, Field(gt=0, strict=True)] = AgentChoice.seconds
    agent_turns: Count = AgentChoice.turns
    agent_cost: Annotated[float, Field(gt=0, strict=True)] = AgentChoice.cost
    caller: str = "live"
    signals: Distinct[str | SignalFunction] = ["verbalized", "token_prob"]
    judge: ModelChoice | None = None
    confidence_temperature: Temperature = 0.0
    prompts: Path | None = None
    skip_broken: bool = False
    keep_unsound: bool = False
    limits: CallLimits = CallLimits()
    repair: Repairs = Repairs()

    @model_validator(mode="after")
    def _has_a_source_of_samples(self) -> Self:
        if not (self.models or self.given):
            raise ValueError("The list at models is empty, and no samples are given")
        if not (self.suites or self.labelled):
            raise ValueError("The list at suites is empty, and no labelled samples are given")
        return self

    @field_validator("judge")
    @classmethod
    def _judge_by_row(cls, judge: ModelChoice | None, info: ValidationInfo) -> ModelChoice | None:
        return _by_row(judge, info)

    @field_validator("repair")
    @classmethod
    def _repairer_by_row(cls, repair: Repairs, info: ValidationInfo) -> Repairs:
        model = _by_row(repair.model, info)
        return repair if model == repair.model else repair.model_copy(update={"model": model})

    @model_validator(mode="after")
    def _one_server_for_each_name(self) -> Self:
        names = [choice.row for choice in dict.fromkeys(self.all_models)]
        for name in names:
            if names.count(name) > 1:
                raise InputError(
                    f"The model {name} is listed with two servers, prices or settings.",
                    "Keep one, or give each a label of its own.",
                )
        return self

    @model_validator(mode="before")
    @classmethod
    def _naming_one_agent_unsets_the_other(cls, given: Any) -> Any:
        """Or a run's own would be kept beside it."""
        named = isinstance(given, dict) and (given.get("agent") or given.get("agent_command"))
        return {"agent": None, "agent_command": None} | given if named else given

    @model_validator(mode="after")
    def _one_source_of_samples(self) -> Self:
        if self.agent and self.agent_command:
            raise ValueError("Choose either --agent or --agent-command")
        if self.has_agent and self.given:
            raise ValueError("An agent writes its own samples, so leave out --from")
        return self

    @property
    def has_agent(self) -> bool:
        return (self.agent, self.agent_command) != (None, None)

    @property
    def all_models(self) -> list[ModelChoice]:
        return [*self.models, *filter(None, [self.judge, self.repair.model])]

    def overridden(self, **overrides: Any) -> "Study":
        """With the keys that are not None replaced. Those of `[limits]` go by their own names.

        A key that nobody has set stays unset, so that a run can supply its own value.
        """
        values = self.model_dump(exclude_unset=True)
        if overrides.get("agent") or overrides.get("agent_command"):
            values |= {"agent": None, "agent_command": None}  # Either replaces the other.
        for key, value in overrides.items():
            if value is not None:
                is_limit = key in CallLimits.model_fields
                (values.setdefault("limits", {}) if is_limit else values)[key] = value
        return Study.checked(values, "An option")

    def with_models(self, changes: Mapping[str, Mapping[str, object]]) -> "Study":
        """With other values for the models of these rows, in whichever role."""

        def changed(choice: ModelChoice | None) -> dict[str, object] | None:
            return {**choice.model_dump(), **changes.get(choice.row, {})} if choice else None

        moved = not changes.keys().isdisjoint(choice.row for choice in self.models)
        repairer = changed(self.repair.model)
        return self.overridden(
            models=list(map(changed, self.models)) if moved else None,
            judge=changed(self.judge),
            repair=repairer and self.repair.model_dump() | {"model": repairer},
        )
