"""One question to a chat model, and its answer."""

from dataclasses import dataclass
from typing import Literal

Finish = Literal["stop", "length", "refusal", "filtered", "limit"]
"""Only an agent's sample ends at a `limit`."""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    """Equal requests to one model are paid for once, so each draw needs a seed of its own."""

    messages: tuple[Message, ...]
    max_tokens: int
    temperature: float = 0.0
    seed: int | None = None
    logprobs: bool = False
    top_logprobs: int = 0


@dataclass(frozen=True)
class Token:
    text: str
    logprob: float | None
    """None where the provider sent a placeholder."""
    alternatives: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Reply:
    text: str
    """The answer alone: reasoning is kept apart."""
    finish: Finish = "stop"
    reasoning: str = ""
    tokens: tuple[Token, ...] = ()
    input_tokens: int | None = None
    output_tokens: int | None = None
    temperature: float | None = None
    """What was really applied; None where the model refuses or ignores temperature."""
    model_version: str = ""
    reasoning_tokens: int | None = None
    """How many of `output_tokens` went on reasoning, where the provider says."""
    cost: float | None = None
    """Dollars, where the provider says what it billed."""
    cached_tokens: int | None = None
    """How many of `input_tokens` were read from the provider's cache."""
    cache_write_tokens: int | None = None
    upstream: str = ""
    """The host to which a router passed the call."""
    top_p: float | None = None
    top_k: int | None = None
    """As sent, with -1 for no limit. None where the server's own default held."""
    batched: bool = False
    """It came from a batch, at the batch price."""
    raw: str = ""
    """Of an agent's call: the response as it came, compressed, to give again after a kill."""
