"""How providers differ, their list prices, and which key may go to which address."""

import os
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from urllib.parse import urlsplit

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, TieredPrices

from falsetrust.errors import InputError
from falsetrust.models.pricing import Price


@dataclass(frozen=True)
class Service:
    address: str
    key_variables: tuple[str, ...]
    needs_key: bool = True
    address_variable: str = ""
    catalogue: str = ""
    """Its id in genai-prices."""
    free: bool = False
    concurrency: int = 16
    token_limit: str = "max_tokens"
    never_send: frozenset[str] = frozenset()
    max_temperature: float | None = None
    """Where it silently lowers a higher one."""
    surcharge: float = 1
    """What this address costs, as a multiple of the list price."""
    own_server: bool = False
    """It may be one machine, where calls wait their turn and sampling has defaults of its own."""


_REGIONAL_SURCHARGE = 1.1

SERVICES = {
    "openai": Service(
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        address_variable="OPENAI_BASE_URL",
        catalogue="openai",
        token_limit="max_completion_tokens",
    ),
    "gemini": Service(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        catalogue="google",
        never_send=frozenset({"logprobs", "seed"}),
    ),
    "anthropic": Service(
        "https://api.anthropic.com/v1",
        ("ANTHROPIC_API_KEY",),
        catalogue="anthropic",
        never_send=frozenset({"logprobs", "seed"}),
        max_temperature=1,
    ),
    "openrouter": Service(
        "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), catalogue="openrouter"
    ),
    "huggingface": Service(
        "https://router.huggingface.co/v1", ("HF_TOKEN",), catalogue="huggingface"
    ),
    "ollama": Service(
        "http://localhost:11434/v1",
        ("OLLAMA_API_KEY",),
        needs_key=False,
        free=True,
        concurrency=1,
        own_server=True,
    ),
}


def find_service(provider: str, base_url: str | None) -> Service:
    """The provider's row, as it holds at the address that the user chose."""
    service = SERVICES[provider]
    base_url = base_url or os.environ.get(service.address_variable)
    if not base_url:
        return service
    address = base_url.strip().rstrip("/").removesuffix("/chat/completions")
    owner = _owner(_host(address))
    if owner == provider == "openai" and _host(address) != _host(service.address):
        return replace(service, address=address, surcharge=_REGIONAL_SURCHARGE)
    if owner == provider or (owner is None and service.free and _host(address) in _LOOPBACK):
        return replace(service, address=address)
    if owner:
        raise InputError(
            f"{address} belongs to {owner}, which must not be sent the key for {provider}.",
            f"Name the model {owner}:NAME, with no base URL.",
        )
    if provider == "openai":
        # Any compatible server: little of what is known of OpenAI's own holds there.
        return Service(address, service.key_variables, needs_key=False, own_server=True)
    if provider == "openrouter":
        # Its prices hold behind a proxy too, since each call names the most that it may cost.
        return replace(service, address=address, needs_key=False)
    return replace(service, address=address, needs_key=False, catalogue="", free=False)


_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _owner(host: str) -> str | None:
    for provider, service in SERVICES.items():
        if service.needs_key and f".{host}".endswith(f".{_host(service.address)}"):
            return provider
    return None


def _host(address: str) -> str:
    fix = "Write it like http://localhost:8000/v1."
    try:
        parts = urlsplit(address)
        parts.port  # noqa: B018 (raises where it is no port)
        host = (parts.hostname or "").encode("idna").decode().rstrip(".")
    except ValueError:
        raise InputError("The base URL is not a valid address.", fix) from None
    if parts.query.startswith("api-version="):
        raise InputError(
            "The base URL names an api-version, which only Azure's older API takes.",
            "Write it like https://RESOURCE.openai.azure.com/openai/v1, "
            "and name the model openai:DEPLOYMENT.",
        )
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            "The base URL holds a password or a query, which would be saved with the run.",
            f"{fix} Put a key in the provider's environment variable.",
        )
    if parts.scheme not in ("http", "https") or not host or not address.isprintable():
        raise InputError(f"The base URL {address!r} is not an http or https address.", fix)
    return host


_Rate = Decimal | TieredPrices
# OpenRouter's ways to choose among a model's hosts, which leave the model as it is.
_ROUTING = re.compile(r":(nitro|floor|exacto)$")


def find_listing(catalogue: str, name: str) -> ModelInfo | None:
    if catalogue != "huggingface":
        return _find(catalogue, _ROUTING.sub("", name))
    # The price is that of the inference provider, which the user picks with NAME:PROVIDER.
    name, _, provider = name.partition(":")
    if provider not in ("", "cheapest"):
        return _find(f"huggingface_{provider}", name)
    hosts = [each.id for each in get_snapshot().providers if each.id.startswith("huggingface_")]
    listings = [listing for host in hosts if (listing := _find(host, name))]
    return max(listings, key=_dearness, default=None)


def listed_price(listing: ModelInfo, surcharge: float = 1) -> Price | None:
    """Today's price, times `surcharge`. None unless it is by the token alone."""
    prices = vars(listing.get_prices(datetime.now(UTC)))
    rates = {unit: rate for unit, rate in prices.items() if rate is not None}
    if not rates and listing.id.endswith(":free"):
        return Price(0, 0)
    if not {"input_mtok", "output_mtok"} <= rates.keys() or "requests_kcount" in rates:
        return None
    inputs = [rates["input_mtok"]]
    outputs = [rates[unit] for unit in ("output_mtok", "output_reasoning_mtok") if unit in rates]
    tiered = [rate for rate in inputs + outputs if isinstance(rate, TieredPrices)]
    starts = sorted({tier.start for rate in tiered for tier in rate.tiers})

    def past(length: int) -> tuple[float, float]:
        return surcharge * _past(length, inputs), surcharge * _past(length, outputs)

    def multiple(unit: str) -> float:
        base = _past(-1, inputs)
        return _past(-1, [rates[unit]]) / base if base and unit in rates else 1

    return Price(
        *past(-1),
        tiers=tuple((start, *past(start)) for start in starts),
        cache_read=min(multiple("cache_read_mtok"), 1),
        # Only OpenAI writes to its cache unasked.
        cache_write=max(multiple("cache_write_mtok"), 1) if "gpt" in listing.id else 1,
    )


def _find(catalogue: str, name: str) -> ModelInfo | None:
    providers = get_snapshot().providers
    for listed in providers:
        if listed.id == catalogue:
            return listed.find_model(name.lower().removeprefix("models/"), all_providers=providers)
    return None


def _dearness(listing: ModelInfo) -> tuple[float, float]:
    price = listed_price(listing)
    return (price.output, price.input) if price else (-1, -1)


def _past(length: int, rates: list[_Rate]) -> float:
    """The dearest of `rates` for an input of more than `length` tokens."""
    prices = []
    for rate in rates:
        if isinstance(rate, TieredPrices):
            prices += [rate.base, *(tier.price for tier in rate.tiers if tier.start <= length)]
        else:
            prices.append(rate)
    return float(max(prices))
