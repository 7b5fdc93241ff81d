"""What every model offers, wherever it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from falsetrust.models.pricing import Price
from falsetrust.records import Reply, Request


@dataclass(frozen=True)
class Abilities:
    """What is known of a model: at first from its name, then also from what its replies show."""

    logprobs: bool = True
    temperature: bool = True
    context_tokens: int | None = None
    reasons: bool = False
    """It thinks before it answers, unasked, and that counts against a reply's token limit."""
    output_tokens: int | None = None
    """The highest token limit that it takes."""


class ChatModel(Protocol):
    @property
    def spec(self) -> str:
        """`PROVIDER:NAME`."""

    @property
    def address(self) -> str | None:
        """Where calls go. None for a model in this process."""

    @property
    def concurrency(self) -> int:
        """How many calls are worth making at once."""

    @property
    def abilities(self) -> Abilities: ...

    @property
    def price(self) -> Price | None:
        """None where it is not known."""

    def check(self) -> None:
        """Raise for a missing key, extra or local model. Makes no paid call."""

    def complete(self, request: Request, wasted: Callable[[], None] = ...) -> Reply:
        """Answer, with retries, from any thread.

        Calls `wasted` after each failed attempt that may have been billed.
        Raises `Stopped` or `InputError` for a fault that dooms every call, and `CallFailed` for
        one that dooms only this one.
        """

    def close(self) -> None:
        """Make waiting and later calls raise `Stopped`. Calls already sent may still return."""


@runtime_checkable
class Billed(Protocol):
    """A model whose server has a say in what a call costs."""

    def charge_at(self, given: Price | None, capped: bool) -> Price | None:
        """Settle on `given`, or else the list price. If `capped`, hold the server to it."""


class Provider(Protocol):
    def __call__(self, spec: str, base_url: str | None, concurrency: int | None) -> ChatModel:
        """Open `PROVIDER:NAME` without touching the network or needing a key."""
