"""List prices and context windows, from genai-prices. Imported on first use: it is slow to load."""

import re
from datetime import UTC, datetime
from decimal import Decimal

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, TieredPrices

from falsetrust.models.pricing import Price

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
        # OpenAI writes to its cache unasked.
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
