"""What calls cost, in US dollars."""

import math
from dataclasses import dataclass

from falsetrust.errors import InputError
from falsetrust.records import Reply, Request

# What a chat template may add: role markers, and a default system message.
_TEMPLATE_TOKENS_PER_MESSAGE = 16
_TEMPLATE_TOKENS = 256


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens."""

    input: float
    output: float
    tiers: tuple[tuple[int, float, float], ...] = ()
    """Rising input lengths, each with the input and output prices of a call that passes it."""

    def of(self, request: Request, reply: Reply) -> float:
        """What a call cost. A count that the provider left out is charged at its upper bound."""
        read = _most_input_tokens(request) if reply.input_tokens is None else reply.input_tokens
        written = request.max_tokens if reply.output_tokens is None else reply.output_tokens
        _, per_input, per_output = max(
            tier for tier in ((-1, self.input, self.output), *self.tiers) if read > tier[0]
        )
        return (read * per_input + written * per_output) / 1e6

    def at_most(self, request: Request) -> float:
        """The most that a call can cost, at the dearest tier."""
        return max(
            (_most_input_tokens(request) * per_input + request.max_tokens * per_output) / 1e6
            for _, per_input, per_output in ((0, self.input, self.output), *self.tiers)
        )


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


def _most_input_tokens(request: Request) -> int:
    # No token is shorter than a byte.
    return _TEMPLATE_TOKENS + sum(
        _size(message.content) + _TEMPLATE_TOKENS_PER_MESSAGE for message in request.messages
    )


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
