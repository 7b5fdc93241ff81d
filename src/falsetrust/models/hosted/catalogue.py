"""List prices and context windows, from the data that ships in genai-prices."""

from datetime import UTC, datetime
from decimal import Decimal

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, TieredPrices

from falsetrust.models.pricing import FREE, Price

_Rate = Decimal | TieredPrices


def find_listing(catalogue: str, name: str) -> ModelInfo | None:
    if catalogue == "huggingface":
        # The price is that of the inference provider, which the user picks with NAME:PROVIDER.
        name, _, provider = name.partition(":")
        catalogue = f"huggingface_{provider}"
    providers = get_snapshot().providers
    for listed in providers:
        if listed.id == catalogue:
            return listed.find_model(name.lower().removeprefix("models/"), all_providers=providers)
    return None


def listed_price(listing: ModelInfo) -> Price | None:
    """Today's price, with no discount for cached input. None unless it is by the token alone."""
    prices = vars(listing.get_prices(datetime.now(UTC)))
    rates = {unit: rate for unit, rate in prices.items() if rate is not None}
    if not rates and listing.id.endswith(":free"):
        return FREE
    if not {"input_mtok", "output_mtok"} <= rates.keys() or "requests_kcount" in rates:
        return None
    inputs = [rates["input_mtok"]]
    outputs = [rates[unit] for unit in ("output_mtok", "output_reasoning_mtok") if unit in rates]
    if "cache_write_mtok" in rates and "gpt" in listing.id:
        # OpenAI writes to its cache unasked.
        inputs.append(rates["cache_write_mtok"])
    tiered = [rate for rate in inputs + outputs if isinstance(rate, TieredPrices)]
    starts = sorted({tier.start for rate in tiered for tier in rate.tiers})
    tiers = tuple((start, _past(start, inputs), _past(start, outputs)) for start in starts)
    return Price(_past(-1, inputs), _past(-1, outputs), tiers)


def _past(length: int, rates: list[_Rate]) -> float:
    """The dearest of `rates` for an input of more than `length` tokens."""
    prices = []
    for rate in rates:
        if isinstance(rate, TieredPrices):
            prices += [rate.base, *(tier.price for tier in rate.tiers if tier.start <= length)]
        else:
            prices.append(rate)
    return float(max(prices))
