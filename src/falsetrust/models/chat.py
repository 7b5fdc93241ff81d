"""What every model offers, wherever it runs."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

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


@runtime_checkable
class Tunable(Protocol):
    """A model whose requests take more fields than a `Request` has."""

    def tune(self, reasoning_effort: str | None, extra: Mapping[str, Any]) -> None:
        """Send these with every request. Call it before anything else."""


@dataclass(frozen=True)
class Result:
    """What came back for one line of a batch: an HTTP status and a body."""

    status: int
    text: str


@dataclass(frozen=True)
class Ended:
    results: dict[str, Result]
    """By id. A line that is not here was not worked on."""
    failure: str = ""
    """Why the batch as a whole was refused, if it was."""
    too_large: bool = False
    """It was refused for the account's limit on waiting work."""
    cancelled: bool = False


@dataclass(frozen=True)
class Draft:
    """A request, ready to be a line of a batch."""

    body: dict[str, Any]
    terms: dict[str, Any]
    """All that is needed to read its result later. It holds no message."""


class BatchApi(Protocol):
    most_lines: int
    most_bytes: int
    finds_by_name: bool
    """If not, only its results show which batch is which."""

    def line(self, custom_id: str, body: dict[str, Any]) -> str:
        """As ASCII."""

    def prepare(self, name: str, lines: Sequence[str]) -> Callable[[], str | None]:
        """Do what is free, and return what makes the batch and gives its id.

        That gives None if it cannot tell whether a batch was made, and raises only if none was.
        """

    def find(self, name: str, size: int, since: float) -> list[str]:
        """The ids of all the batches that could be the one made under `name`."""

    def poll(self, batch_id: str) -> Ended | None:
        """None while it is being worked on."""


@runtime_checkable
class Batchable(Protocol):
    """A model whose calls can be written down now and answered later."""

    @property
    def has_batch_api(self) -> bool: ...

    def batch_api(self) -> BatchApi: ...

    def draft(
        self, request: Request, failures: Sequence[tuple[dict[str, Any], Result]], *, for_file: bool
    ) -> Draft:
        """The next try, given the terms and result of each failed one. Raises as `complete`."""

    def file_body(self, request: Request, terms: dict[str, Any]) -> dict[str, Any]:
        """The body of an earlier draft for a file."""

    def read_result(
        self, request: Request, terms: dict[str, Any], result: Result, wasted: Callable[[], None]
    ) -> Reply | None:
        """None if the line failed. Raises CallFailed for a reply that cannot be used."""

    def recall(self, terms: dict[str, Any]) -> None:
        """Start from the terms of a line that was answered."""


class Provider(Protocol):
    def __call__(self, spec: str, base_url: str | None, concurrency: int | None) -> ChatModel:
        """Open `PROVIDER:NAME` without touching the network or needing a key."""


# An organisation's folder, a fine-tune's mark, or Bedrock's region and maker.
_PREFIX = re.compile(r"^(.*/|ft:|([a-z-]+\.)?(anthropic|openai)\.)")

_OPENAI = re.compile(r"gpt-(?!oss)(\d|.*latest)|chatgpt-|o\d($|-)")
# GPT-5.1 to 5.4 reason only when asked. These take neither temperature nor log-probabilities.
_OPENAI_REASONING = (
    r"o\d($|-)|gpt-5($|[-:](?!chat))|gpt-5\.[1-4]-(pro|codex)"
    r"|gpt-(5\.([5-9]|\d\d)|[6-9])(?!.*-chat)|gpt-((astra|luna|sol|terra)-)?latest"
)
_CLAUDE_REASONING = r"claude-(fable|mythos|(opus|sonnet|haiku)-([5-9]|latest))"
_GEMINI_FIXED = r"gemini-(3\.[5-9]-flash|[4-9]|flash(-lite)?-latest)"
_GEMINI_REASONING = r"gemini-(2\.5-(?!flash-lite)|[3-9]|helium|.*latest)"
_OPEN_REASONING = (
    r"gpt-oss|deepseek-(r\d|reasoner|v[4-9])|qwq|qwen-?[3-9](?!\d*b|.*(coder|instruct|2507))"
    r"|glm-?(4\.[5-9]|[5-9]|z1)|magistral|minimax-m\d|kimi-k(2\.[5-9]|[3-9])|smollm3"
    r"|grok-(3-mini|[4-9]|code)|(?<![a-z])(think(ing|er)?|reasoning)\b"
)

_REASONS = re.compile(
    f"^({_OPENAI_REASONING}|{_CLAUDE_REASONING}|{_GEMINI_REASONING})|{_OPEN_REASONING}"
)
_TOLD_NOT_TO = re.compile("non?-(reasoning|think)")
_FIXED_TEMPERATURE = re.compile(
    rf"{_OPENAI_REASONING}|{_CLAUDE_REASONING}|{_GEMINI_FIXED}|claude-opus-4[-.][7-9]\b"
)
_NO_LOGPROBS = re.compile(f"{_OPENAI_REASONING}|claude-")
_OUTPUT_TOKENS = {
    r"gpt-5(?!.*-chat)": 128_000,
    r"o[34]($|-)": 100_000,
    r"gemini-(2\.5|3)": 65_536,
    r"claude-(opus|sonnet|haiku)-4[-.]5": 64_000,
}


_ONLY_RESPONSES = re.compile(r"-(pro|codex|cyber|deep-research|daybreak)\b")


def abilities_by_name(name: str, reasoning_effort: str | None = None) -> Abilities:
    name = _bare(name)
    limits = (limit for pattern, limit in _OUTPUT_TOKENS.items() if re.match(pattern, name))
    usual = Abilities(
        logprobs=not _NO_LOGPROBS.match(name),
        temperature=not _FIXED_TEMPERATURE.match(name),
        reasons=bool(_REASONS.search(name)) and not _TOLD_NOT_TO.search(name),
        output_tokens=next(limits, None),
    )
    if reasoning_effort is None:
        return usual
    reasons = reasoning_effort != "none"
    # OpenAI's models take both exactly when they do not reason.
    if _OPENAI.match(name):
        return replace(usual, reasons=reasons, temperature=not reasons, logprobs=not reasons)
    fixed = reasons and name.startswith("claude-")
    return replace(usual, reasons=reasons, temperature=usual.temperature and not fixed)


def has_only_responses(name: str) -> bool:
    """Is it known that OpenAI does not serve it through Chat Completions?"""
    return is_served_by_openai(name) and bool(_ONLY_RESPONSES.search(_bare(name)))


def is_served_by_openai(name: str) -> bool:
    """Its weights are closed, so any other address only passes the call on."""
    return bool(_OPENAI.match(_bare(name)))


def has_closed_weights(name: str) -> bool:
    return is_served_by_openai(name) or _bare(name).startswith(("claude-", "gemini-"))


def _bare(name: str) -> str:
    return _PREFIX.sub("", name.lower())
