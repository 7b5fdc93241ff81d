"""What a study asks for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from falsetrust.errors import InputError
from falsetrust.repair.strategies import STRATEGIES
from falsetrust.stats.calibrators import Kind
from falsetrust.util.registry import unknown_name

DEFAULT_MODEL = "local:ibm-granite/granite-4.0-350m"
MAX_SAMPLES = 10_000
MAX_ROUNDS = 100

T = TypeVar("T")
Distinct = Annotated[list[T], AfterValidator(lambda values: list(dict.fromkeys(values)))]
Count = Annotated[int, Field(ge=1, strict=True)]
Temperature = Annotated[float, Field(ge=0, le=2, strict=True)]
Dollars = Annotated[float, Field(ge=0, strict=True)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise unknown_name("key", key, list(cls.model_fields))
        return given

    @classmethod
    def checked(cls, values: dict[str, Any], place: str = "The settings") -> Self:
        """Build the settings, or raise an error that names the key at fault."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
            where = f"{place}, at {key[1:]}" if key else place
            if first["type"] == "value_error":
                raise InputError(f"{where}: {first['ctx']['error']}") from None
            given = "" if first["type"] == "missing" else f" It is {first['input']!r}."
            raise InputError(f"{where}: {first['msg']}.{given}") from None


def normalise_model(model: str) -> str:
    """One spelling of each name, whatever the case of its provider and the spaces around it."""
    provider, colon, name = (part.strip() for part in model.partition(":"))
    return f"{provider.lower()}:{name}" if colon else model


class ModelChoice(Settings):
    """A model, written as `PROVIDER:NAME` alone or with its server and price."""

    name: Annotated[str, AfterValidator(normalise_model)]
    base_url: str | None = None
    price: tuple[Dollars, Dollars] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @property
    def provider(self) -> str:
        return self.name.partition(":")[0]


class CallLimits(Settings):
    max_cost: Dollars | None = None
    """For all that the run has ever paid, not for one command."""
    concurrency: Annotated[Count, Field(le=1024)] | None = None
    max_tokens: Count = 2048
    """For one reply with code. Reasoning gets room of its own."""
    confidence_tokens: Count = 1024
    context_tokens: Annotated[Count, Field(ge=1000)] = 50_000
    """For the source that is shown with a repository task."""


StrategyName = Annotated[str, AfterValidator(lambda name: STRATEGIES.get(name.lower()).name)]


class Repairs(Settings):
    """The defaults are the paper's."""

    strategies: Distinct[StrategyName] = []
    tasks: list[str] = []
    model: ModelChoice | None = None
    """Who writes the repairs and the control's samples. By default, each sample's own model."""
    threshold: Annotated[float, Field(ge=0, le=1, strict=True)] = 0.5
    rounds: Annotated[Count, Field(le=MAX_ROUNDS)] = 3
    signal: str | None = None
    calibrator: Kind = "logistic"


class Study(Settings):
    models: Annotated[Distinct[ModelChoice], Field(min_length=1)] = [
        ModelChoice(name=DEFAULT_MODEL)
    ]
    suites: Annotated[Distinct[str], Field(min_length=1)] = ["builtin"]
    tasks: list[str] = []
    temperatures: Annotated[Distinct[Temperature], Field(min_length=1)] = [0.8]
    samples: Annotated[Count, Field(le=MAX_SAMPLES)] = 4
    seed: int = 0
    given: Path | None = None
    """Samples made elsewhere, to be used instead of generating any."""
    signals: Distinct[str] = ["verbalized", "token_prob"]
    judge: ModelChoice | None = None
    confidence_temperature: Temperature = 0.0
    prompts: Path | None = None
    skip_broken: bool = False
    keep_unsound: bool = False
    limits: CallLimits = CallLimits()
    repair: Repairs = Repairs()

    @model_validator(mode="after")
    def _one_server_for_each_name(self) -> Self:
        names = [choice.name for choice in dict.fromkeys(self.all_models)]
        for name in names:
            if names.count(name) > 1:
                raise InputError(
                    f"The model {name} is listed with two servers or prices.", "Keep one."
                )
        return self

    @property
    def all_models(self) -> list[ModelChoice]:
        return [*self.models, *filter(None, [self.judge, self.repair.model])]

    def overridden(self, **overrides: Any) -> "Study":
        """With the keys that are not None replaced. Those of `[limits]` go by their own names.

        A key that nobody has set stays unset, so that a run can supply its own value.
        """
        values = self.model_dump(exclude_unset=True)
        for key, value in overrides.items():
            if value is not None:
                is_limit = key in CallLimits.model_fields
                (values.setdefault("limits", {}) if is_limit else values)[key] = value
        return Study.checked(values, "The options")

    def with_models(self, changes: Mapping[str, Mapping[str, object]]) -> "Study":
        """With other values for the models of these names, in whichever role."""

        def changed(choice: ModelChoice | None) -> dict[str, object] | None:
            return {**choice.model_dump(), **changes.get(choice.name, {})} if choice else None

        moved = not changes.keys().isdisjoint(choice.name for choice in self.models)
        repairer = changed(self.repair.model)
        return self.overridden(
            models=list(map(changed, self.models)) if moved else None,
            judge=changed(self.judge),
            repair=repairer and self.repair.model_dump() | {"model": repairer},
        )
