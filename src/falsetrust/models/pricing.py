"""What calls cost, in US dollars."""

import math
from dataclasses import dataclass, field

from falsetrust.errors import InputError
from falsetrust.records import Reply, Request

# What a chat template may add: role markers, and a default system message.
_TEMPLATE_TOKENS_PER_MESSAGE = 16
_TEMPLATE_TOKENS = 256
_SHORTEST_CACHED_PROMPT = 1024
BATCH_SHARE = 0.5
"""What a call in a batch costs, as a share of its price, at each provider that has batches."""


@dataclass
class Price:
    """Dollars per million tokens."""

    input: float
    output: float
    tiers: tuple[tuple[int, float, float], ...] = ()
    """Rising input lengths, each with the input and output prices of a call that passes it."""
    cache_read: float = 1.0
    """What input from the cache costs, as a multiple of the input price."""
    cache_write: float = 1.0
    """The same for input that is written to the cache."""
    writes_unasked: bool = True
    extra_tokens: int = 0
    """The most that a variant's extra fields can add to each prompt."""
    headroom: float = field(default=1.0, compare=False)
    """How many times these prices a call may be billed at."""

    def of(self, request: Request, reply: Reply) -> float:
        """What a call cost. A count that the provider left out is charged at its upper bound."""
        if reply.cost is not None:
            return reply.cost
        return self._listed(request, reply) * (BATCH_SHARE if reply.batched else 1)

    def at_most(self, request: Request) -> float:
        """The most that a call can cost."""
        return self.headroom * self._listed(request, Reply(""))

    def highest_rates(self, request: Request) -> tuple[float, float]:
        """The input and output prices that `at_most` allows for."""
        per_input, per_output = self._rates(_most_input_tokens(request) + self.extra_tokens)
        return self.headroom * per_input, self.headroom * per_output

    def allow_for(self, request: Request, reply: Reply) -> None:
        """Raise the bound if this call was billed at higher prices than it allowed for."""
        if not reply.cost:
            return
        if listed := self._listed(request, reply):
            self.headroom = max(self.headroom, reply.cost / listed)
        else:
            # It was taken to be free, and no multiple of that will do.
            self.input = self.output = reply.cost / Price(1, 1)._listed(request, reply)

    def _listed(self, request: Request, reply: Reply) -> float:
        read = reply.input_tokens
        if read is None:
            read = _most_input_tokens(request) + self.extra_tokens
        written = request.max_tokens if reply.output_tokens is None else reply.output_tokens
        cached = min(reply.cached_tokens or 0, read)
        stored = reply.cache_write_tokens
        if stored is None:
            may_write = self.writes_unasked or is_worth_caching(request)
            stored = read - cached if may_write and read >= _SHORTEST_CACHED_PROMPT else 0
        weighted = read + cached * (self.cache_read - 1) + stored * (self.cache_write - 1)
        per_input, per_output = self._rates(read)
        return (weighted * per_input + written * per_output) / 1e6

    def _rates(self, read: int) -> tuple[float, float]:
        tiers = ((-1, self.input, self.output), *self.tiers)
        return max(tier for tier in tiers if read > tier[0])[1:]


FREE = Price(0, 0)


def parse_price(text: str) -> tuple[float, float]:
    """Read `IN,OUT`."""
    try:
        per_input, per_output = (float(part.strip().removeprefix("$")) for part in text.split(","))
    except ValueError:
        per_input = per_output = math.nan
    if not (0 <= per_input < math.inf and 0 <= per_output < math.inf):
        raise InputError(
            f"The price {text!r} is not two amounts of zero or more.",
            "Give dollars per million input and output tokens, such as 0.15,0.60.",
        )
    return per_input, per_output


def estimate_tokens(text: str) -> int:
    """A typical count for code and English, for estimates only."""
    return math.ceil(_size(text) / 4)


def is_worth_caching(request: Request) -> bool:
    """Is it long, and one of several draws on its prompt? Only a draw has a seed."""
    length = sum(len(message.content) for message in request.messages)
    return request.seed is not None and length >= 4 * _SHORTEST_CACHED_PROMPT


def _most_input_tokens(request: Request) -> int:
    # No token is shorter than a byte.
    return _TEMPLATE_TOKENS + sum(
        _size(message.content) + _TEMPLATE_TOKENS_PER_MESSAGE for message in request.messages
    )


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
