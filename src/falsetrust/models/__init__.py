"""One chat interface to local and hosted models, which are named `PROVIDER:NAME`."""

from falsetrust.errors import InputError
from falsetrust.models.chat import Abilities as Abilities
from falsetrust.models.chat import Billed
from falsetrust.models.chat import ChatModel as ChatModel
from falsetrust.models.chat import Provider as Provider
from falsetrust.models.hosted.services import SERVICES
from falsetrust.models.pricing import Price
from falsetrust.util.registry import Registry

PROVIDERS: Registry[Provider] = Registry(
    "provider",
    "falsetrust.providers",
    {"local": "falsetrust.models.local.model:LocalModel"}
    | dict.fromkeys(SERVICES, "falsetrust.models.hosted.model:HostedModel"),
)


def open_model(spec: str, base_url: str | None = None, concurrency: int | None = None) -> ChatModel:
    """Open a model. Touches no network and needs no key: `check` finds what is missing."""
    provider, _, name = (part.strip() for part in spec.partition(":"))
    if not name:
        raise InputError(
            f"The model {spec!r} is not of the form PROVIDER:NAME.",
            "Write it like openai:gpt-5.4-mini or local:ibm-granite/granite-4.0-350m. "
            f"The providers are {', '.join(PROVIDERS.names())}.",
        )
    if concurrency is not None and concurrency < 1:
        raise InputError(f"The concurrency is {concurrency}.", "It must be at least 1.")
    provider = provider.lower()
    return PROVIDERS.get(provider)(f"{provider}:{name}", base_url, concurrency)


def settle_price(model: ChatModel, given: tuple[float, float] | None, capped: bool) -> Price | None:
    """The price to charge `model` at: the user's, or else its own. Call it before any call."""
    price = Price(*given) if given else None
    return model.charge_at(price, capped) if isinstance(model, Billed) else price or model.price
