"""One reply as it is drawn, token by token."""

import random
from dataclasses import dataclass

import torch

from falsetrust.records import Request, digest


@dataclass(frozen=True)
class Drawn:
    id: int
    logprob: float
    alternatives: tuple[tuple[int, float], ...]


class Draft:
    """Has its own random numbers, so the rest of the batch does not change what is drawn."""

    def __init__(self, request: Request, prompt: tuple[int, ...], most_tokens: int) -> None:
        self.request = request
        self.prompt = prompt
        self.most_tokens = most_tokens
        self.drawn: list[Drawn] = []
        self._random = random.Random(digest(request) if request.seed is None else request.seed)

    @property
    def so_far(self) -> tuple[int, ...]:
        return (*self.prompt, *(token.id for token in self.drawn))

    def draw(self, logprobs: torch.Tensor) -> int:
        """Pure temperature sampling. What is kept is the model's own log-probability."""
        temperature = self.request.temperature
        if temperature > 0:
            cumulative = torch.softmax(logprobs / temperature, 0).cumsum(0)
            # Above zero and at most the total, so it never lands on a token with no chance.
            point = cumulative[-1] * (1 - self._random.random())
            choice = int(torch.searchsorted(cumulative, point))
        else:
            choice = int(logprobs.argmax())
        alternatives: tuple[tuple[int, float], ...] = ()
        if self.request.top_logprobs:
            top = logprobs.topk(self.request.top_logprobs)
            alternatives = tuple(zip(top.indices.tolist(), top.values.tolist(), strict=True))
        self.drawn.append(Drawn(choice, float(logprobs[choice]), alternatives))
        return choice
