"""The models that a command calls, each with its server, price and limits."""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from falsetrust.errors import InputError
from falsetrust.models import Abilities, ChatModel, open_model, settle_price
from falsetrust.models.chat import Batchable, Tunable
from falsetrust.models.pricing import BATCH_SHARE, Price
from falsetrust.records import Message, Request, digest
from falsetrust.store.facts import Facts, Variant
from falsetrust.util.validation import Count, Settings

log = logging.getLogger(__name__)

DEFAULT_MODEL = "local:ibm-granite/granite-4.0-350m"

Dollars = Annotated[float, Field(ge=0, strict=True)]


def normalise_model(model: str) -> str:
    """One spelling of each name, whatever the case of its provider and the spaces around it."""
    provider, colon, name = (part.strip() for part in model.partition(":"))
    return f"{provider.lower()}:{name}" if colon else model


_RESERVED_FIELDS = {
    "could change the model or its server": (
        "models?|deployment.*|engine|routes?|preset|.*fallbacks?|apibase|baseurl|customllmprovider"
        "|lorapath|lorarequest|mockresponse"
    ),
    "could cost more than the cap allows for": (
        "n|bestof|candidatecount|usebeamsearch|max(completion|output|new)?tokens|npredict"
        "|numpredict|servicetier|speed|mode|inferencegeo|tools|functions|plugins|mcpservers"
        "|container|websearchoptions|searchparameters|prediction|audio|modalities|background"
        "|cachecontrol|cachedcontent|promptcache(options|retention)|maxprice|experimental"
        "|previousresponseid|conversation"
    ),
    "falsetrust sets itself": (
        "messages|input|prompt|system|instructions|stream|streamoptions|temperature|seed"
        "|(top)?logprobs|reasoningeffort|requireparameters"
    ),
    "would be saved with the run": ".*apikey|authorization|.*headers",
}
# The keys inside these are the user's own words, and not settings.
_DATA_FIELDS = ("schema", "json_schema", "guided_json", "metadata", "logit_bias")


def _field_names(value: object) -> Iterator[str]:
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield name
        if name not in _DATA_FIELDS:
            yield from _field_names(inner)


def _without_reserved(extra: dict[str, JsonValue]) -> dict[str, JsonValue]:
    json.dumps(extra, allow_nan=False)
    for name in _field_names(extra):
        for reason, pattern in _RESERVED_FIELDS.items():
            if re.fullmatch(pattern, re.sub(r"[\W_]", "", name.lower())):
                raise ValueError(f"Leave out the field {name!r}, which {reason}")
    return extra


def _one_line(label: str) -> str:
    if not (label.strip() and label.isprintable()):
        raise ValueError("A label is one line of text")
    return label.strip()


Effort = Annotated[
    Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"],
    BeforeValidator(lambda given: given.strip().lower() if isinstance(given, str) else given),
]


class ModelChoice(Settings):
    """A model, written as `PROVIDER:NAME` alone or with its server, its price and a variant."""

    name: Annotated[str, AfterValidator(normalise_model)]
    base_url: str | None = None
    price: tuple[Dollars, Dollars] | None = None
    label: Annotated[str, Field(max_length=300), AfterValidator(_one_line)] | None = None
    reasoning_effort: Effort | None = None
    system: Annotated[str | None, AfterValidator(lambda text: text or None)] = None
    extra: Annotated[dict[str, JsonValue], AfterValidator(_without_reserved)] = Field(default={})
    """More fields for each request."""

    def __hash__(self) -> int:
        return hash(self.row)

    @classmethod
    def of_row(cls, row: str, facts: Facts) -> Self:
        """A run's row or else any model, with the price that the run has and no server."""
        variant = facts.variants.get(row, Variant(name=row))
        return cls.checked(variant.model_dump() | {"price": facts.price_of(row)}, "The model")

    @property
    def row(self) -> str:
        """What its samples and calls go by: its label, or its name with whatever is varied."""
        varied = [f"effort {self.reasoning_effort}"] if self.reasoning_effort else []
        varied += [f"system {digest(self.system)[:6]}"] if self.system else []
        varied += [f"extra {digest(self.extra)[:6]}"] if self.extra else []
        return self.label or (f"{self.name} ({', '.join(varied)})" if varied else self.name)

    @property
    def variant(self) -> Variant | None:
        """None for a model that is asked in the usual way, under its own name."""
        variant = Variant(**self.model_dump(exclude={"base_url", "price"}))
        return None if variant == Variant(name=self.name) else variant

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
    batch: Annotated[bool, Field(strict=True)] = False
    batch_files: Path | None = None

    @classmethod
    def of_options(
        cls,
        max_cost: float | None,
        concurrency: int | None,
        batch: bool | None,
        batch_files: Path | str | None,
    ) -> Self:
        limits = {"max_cost": max_cost, "concurrency": concurrency}
        return cls.checked(limits | {"batch": bool(batch), "batch_files": batch_files})

    @model_validator(mode="after")
    def _one_way_to_batch(self) -> Self:
        if self.batch and self.batch_files:
            raise ValueError("Choose either --batch or --batch-files")
        return self


@dataclass(frozen=True)
class Endpoint:
    choice: ModelChoice
    model: ChatModel
    price: Price | None
    """Of a call that is made at once."""
    asks_logprobs: bool = True
    """As known before any call, so that a request and its key do not change in mid-run."""
    learned: dict[str, Any] = field(default_factory=dict, compare=False)
    """Abilities that its replies have shown, in this command or an earlier one on the run."""
    batched: bool = False
    batch_files: Path | None = None

    @cached_property
    def name(self) -> str:
        return self.choice.row

    @property
    def abilities(self) -> Abilities:
        return replace(self.model.abilities, **self.learned)

    def at_most(self, request: Request) -> float:
        """The most that a call can cost, in the way that it will be made."""
        share = BATCH_SHARE if self.batched else 1
        return share * self.price.at_most(request) if self.price else 0.0

    def with_system(self, request: Request) -> Request:
        if not self.choice.system:
            return request
        return replace(request, messages=(Message("system", self.choice.system), *request.messages))


def open_endpoints(choices: Iterable[ModelChoice], limits: CallLimits) -> dict[str, Endpoint]:
    """By row. Nothing is loaded or called yet."""
    endpoints = {}
    for choice in dict.fromkeys(choices):
        model = open_model(choice.name, choice.base_url, limits.concurrency)
        if isinstance(model, Tunable):
            model.tune(choice.reasoning_effort, choice.extra)
        elif choice.reasoning_effort or choice.extra:
            raise InputError(
                f"{choice.name} takes no reasoning effort or extra fields.",
                "Name a hosted --model, or serve this one and name it openai:NAME with --base-url.",
            )
        price = settle_price(model, choice.price, capped=limits.max_cost is not None)
        if price is None and limits.max_cost is not None:
            raise InputError(
                f"No price is known for {choice.name}, so a cost cap could not be kept.",
                "Give it as --price IN,OUT, in USD per million tokens.",
            )
        batched = _is_batched(model, limits)
        files = limits.batch_files if batched else None
        endpoints[choice.row] = Endpoint(
            choice, model, price, model.abilities.logprobs, batched=batched, batch_files=files
        )
    if limits.batch or limits.batch_files:
        _check_batched(list(endpoints.values()), limits)
    return endpoints


def _is_batched(model: ChatModel, limits: CallLimits) -> bool:
    if not isinstance(model, Batchable):
        return False
    return bool(limits.batch_files) or (limits.batch and model.has_batch_api)


def _check_batched(endpoints: list[Endpoint], limits: CallLimits) -> None:
    live = [endpoint for endpoint in endpoints if not endpoint.batched]
    remote = [endpoint.name for endpoint in live if endpoint.model.address]
    only_live = bool(live) and len(live) == len(endpoints)
    if folder := limits.batch_files:
        if remote or only_live:
            raise InputError(
                f"The calls of {(remote or [live[0].name])[0]} cannot be written to files.",
                "Name the model that will answer them, as --model openai:NAME.",
            )
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"{folder} is not a folder.", "Give --batch-files a folder.")
    elif only_live:
        raise InputError(
            f"{live[0].name} cannot be called in batches.",
            "--batch is for openai:, anthropic: and, without --extra, gemini: models. "
            "If the run remembers it, add --no-batch.",
        )
    elif remote:
        log.warning("Called one by one, with no batch price: %s.", ", ".join(remote))


def open_endpoint(
    model: str | ModelChoice,
    base_url: str | None,
    price: tuple[float, float] | None,
    limits: CallLimits,
) -> Endpoint:
    given = {"name": model} if isinstance(model, str) else model.model_dump()
    choice = ModelChoice.checked(given | {"base_url": base_url, "price": price})
    return open_endpoints([choice], limits)[choice.row]
