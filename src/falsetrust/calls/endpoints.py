"""The models of a study, each with the price to charge it at."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from falsetrust.errors import InputError
from falsetrust.models import Abilities, ChatModel, open_model, settle_price
from falsetrust.models.pricing import Price
from falsetrust.study.settings import CallLimits, ModelChoice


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
