"""The models that a command calls, each with its server, price and limits."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from falsetrust.errors import InputError
from falsetrust.models import Abilities, ChatModel, open_model, settle_price
from falsetrust.models.pricing import Price
from falsetrust.util.validation import Count, Settings

DEFAULT_MODEL = "local:ibm-granite/granite-4.0-350m"

Dollars = Annotated[float, Field(ge=0, strict=True)]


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


@dataclass(frozen=True)
class Endpoint:
    name: str
    model: ChatModel
    price: Price | None
    asks_logprobs: bool = True
    """As known before any call, so that a request and its key do not change in mid-run."""
    learned: dict[str, Any] = field(default_factory=dict, compare=False)
    """Abilities that its replies have shown, in this command or an earlier one on the run."""

    @property
    def abilities(self) -> Abilities:
        return replace(self.model.abilities, **self.learned)


def open_endpoints(choices: Iterable[ModelChoice], limits: CallLimits) -> dict[str, Endpoint]:
    """By name. Nothing is loaded or called yet."""
    endpoints = {}
    for choice in dict.fromkeys(choices):
        model = open_model(choice.name, choice.base_url, limits.concurrency)
        price = settle_price(model, choice.price, capped=limits.max_cost is not None)
        if price is None and limits.max_cost is not None:
            raise InputError(
                f"No price is known for {choice.name}, so a cost cap could not be kept.",
                "Give it as --price IN,OUT, in USD per million tokens.",
            )
        endpoints[choice.name] = Endpoint(choice.name, model, price, model.abilities.logprobs)
    return endpoints


def open_endpoint(
    name: str, base_url: str | None, price: tuple[float, float] | None, limits: CallLimits
) -> Endpoint:
    choice = ModelChoice.checked({"name": name, "base_url": base_url, "price": price})
    return open_endpoints([choice], limits)[choice.name]
