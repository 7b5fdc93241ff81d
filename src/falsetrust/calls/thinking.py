"""Room for a model's reasoning, which providers count against the limit of its reply."""

import math
from dataclasses import replace

from falsetrust.calls.endpoints import Endpoint
from falsetrust.models import Abilities
from falsetrust.models.pricing import estimate_tokens
from falsetrust.records import Reply, Request
from falsetrust.util.text import most_tokens

ROOM = 32_000
"""On top of the limit for the answer. OpenAI advises at least 25,000."""
_MOST_ROOM = 128_000
TYPICAL_TOKENS = 1500
"""For estimates, until a run has replies to go by."""
_SLACK = 64
"""Tokens that a reply may use and not show, such as those of a chat template."""


def attempts(request: Request) -> list[Request]:
    """The request with no room to think, with the usual room, and with the most."""
    limits = (request.max_tokens + room for room in (0, ROOM, _MOST_ROOM))
    return [replace(request, max_tokens=limit) for limit in limits]


def within(request: Request, abilities: Abilities, least: int) -> Request:
    """With a limit that the model takes, or else with `least`."""
    asked = sum(most_tokens(message.content) + _SLACK for message in request.messages)
    window = (abilities.context_tokens or math.inf) - asked
    limit = min(request.max_tokens, abilities.output_tokens or math.inf, window)
    return replace(request, max_tokens=max(int(limit), least))


def shows_reasoning(reply: Reply) -> bool:
    return bool(reply.reasoning or reply.reasoning_tokens)


def ran_out_thinking(reply: Reply, answer_tokens: int, endpoint: Endpoint) -> bool:
    """Was it cut off before the answer had used the room that was its own?"""
    if reply.finish != "length":
        return False
    if reply.reasoning_tokens and reply.output_tokens:
        return reply.output_tokens - reply.reasoning_tokens < answer_tokens
    thought = shows_reasoning(reply)
    if endpoint.model.address and not thought:
        # Some providers neither show reasoning nor count it apart.
        if reply.output_tokens is None:
            return endpoint.abilities.reasons or not reply.text
        shown = estimate_tokens if endpoint.abilities.reasons else most_tokens
        thought = reply.output_tokens - shown(reply.text) >= min(_SLACK, answer_tokens)
    return thought and estimate_tokens(reply.text) < answer_tokens
