"""Continuous batching: a call joins as soon as there is room, and leaves as soon as it ends."""

import random
from collections import deque
from collections.abc import Callable
from itertools import accumulate
from typing import Generic, TypeVar

import torch

from falsetrust.errors import CallFailed
from falsetrust.models.local.batch import open_batch
from falsetrust.models.local.checkpoint import Checkpoint
from falsetrust.models.local.loading import Codec, Drawn, load
from falsetrust.records import Reply, Request, digest
from falsetrust.util.reasoning import answer_span, split_reasoning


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


Ticket = TypeVar("Ticket")


class Engine(Generic[Ticket]):
    """For one thread. Each call's result goes to `deliver`, with the ticket that it came with."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        most_rows: int,
        deliver: Callable[[Ticket, Reply | CallFailed], None],
    ) -> None:
        model, tokenizer = load(checkpoint)
        self._checkpoint = checkpoint
        self._deliver = deliver
        self._codec = Codec(tokenizer)
        self._batch = open_batch(model, most_rows)
        ends = model.generation_config.eos_token_id
        self._ends = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._waiting: deque[tuple[Draft, Ticket]] = deque()
        self._rows: list[tuple[Draft, Ticket]] = []

    @property
    def is_busy(self) -> bool:
        return bool(self._rows or self._waiting)

    def submit(self, request: Request, ticket: Ticket) -> None:
        try:
            self._waiting.append((self._draft(request), ticket))
        except CallFailed as failure:
            self._deliver(ticket, failure)

    @torch.inference_mode()
    def step(self) -> None:
        """Read one waiting prompt if there is room for it, or else draw a token for every row."""
        while self._batch.is_overfull():
            # It will join again, and go on from what it has drawn.
            self._batch.remove(len(self._rows) - 1)
            self._waiting.appendleft(self._rows.pop())
        if self._waiting and self._batch.has_room(len(self._waiting[0][0].so_far)):
            self._rows.append(self._waiting.popleft())
            logits = self._batch.add(self._rows[-1][0].so_far)
        else:
            logits = self._batch.step([draft.drawn[-1].id for draft, _ in self._rows])
        logprobs = torch.log_softmax(logits.float(), -1).cpu()
        if logprobs[:, 0].isnan().any():
            raise FloatingPointError("its logits are not numbers")
        # From the last row back, since the last takes the place of one that leaves.
        for row, scores in zip(
            reversed(range(len(self._rows))), logprobs.unbind()[::-1], strict=False
        ):
            draft, ticket = self._rows[row]
            if draft.draw(scores) in self._ends or len(draft.drawn) >= draft.most_tokens:
                self._batch.remove(row)
                self._rows[row] = self._rows[-1]
                self._rows.pop()
                self._deliver(ticket, self._reply(draft))

    def _draft(self, request: Request) -> Draft:
        prompt = self._codec.encode(request.messages)
        window = self._checkpoint.context_tokens
        if window is None:
            return Draft(request, prompt, request.max_tokens)
        if len(prompt) >= window:
            raise CallFailed(
                f"The prompt has {len(prompt):,} tokens, and the model's window holds {window:,}."
            )
        return Draft(request, prompt, min(request.max_tokens, window - len(prompt)))

    def _reply(self, draft: Draft) -> Reply:
        ended = draft.drawn[-1].id in self._ends
        tokens = self._codec.tokens(draft.drawn[:-1] if ended else draft.drawn)
        text = "".join(token.text for token in tokens)
        opened = self._codec.opened_reasoning(draft.prompt)
        reasoning, answer = split_reasoning(opened + text)
        start, _ = answer_span(opened + text)
        ends = accumulate(len(token.text) for token in tokens)
        thought = sum(len(opened) + end <= start for end in ends) if reasoning else 0
        return Reply(
            text=answer,
            finish="stop" if ended else "length",
            reasoning=reasoning,
            tokens=tokens if draft.request.logprobs else (),
            input_tokens=len(draft.prompt),
            output_tokens=len(draft.drawn),
            temperature=draft.request.temperature,
            model_version=self._checkpoint.version,
            reasoning_tokens=thought,
        )
