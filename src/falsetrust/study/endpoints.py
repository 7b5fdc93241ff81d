"""The models of a study, each with the price to charge it at."""

from collections.abc import Iterable
from dataclasses import dataclass

from falsetrust.errors import InputError
from falsetrust.models import ChatModel, open_model
from falsetrust.models.pricing import Price
from falsetrust.study.settings import CallLimits, ModelChoice


@dataclass(frozen=True)
class Endpoint:
    name: str
    model: ChatModel
    price: Price | None


def open_endpoints(choices: Iterable[ModelChoice], limits: CallLimits) -> dict[str, Endpoint]:
    """By name. Nothing is loaded or called yet."""
    endpoints = {}
    for choice in dict.fromkeys(choices):
        model = open_model(choice.name, choice.base_url, limits.concurrency)
        price = Price(*choice.price) if choice.price else model.price
        if price is None and limits.max_cost is not None:
            raise InputError(
                f"No price is known for {choice.name}, so a cost cap could not be kept.",
                "Give it as --price IN,OUT, in USD per million tokens.",
            )
        endpoints[choice.name] = Endpoint(choice.name, model, price)
    return endpoints
