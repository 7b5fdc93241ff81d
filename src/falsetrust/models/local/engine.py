"""Continuous batching: a call joins as soon as there is room, and leaves as soon as it ends."""

import random
from collections import OrderedDict, deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from transformers import Cache, DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from falsetrust.errors import CallFailed
from falsetrust.models.local.checkpoint import Checkpoint
from falsetrust.models.local.loading import Codec, Drawn, load
from falsetrust.records import Reply, Request, digest
from falsetrust.util.reasoning import answer_span, split_reasoning

Ticket = Future[Reply]

_CPU_CACHE_BYTES = 1 << 30
_SPARE_COLUMNS = 96
_CHUNK_TOKENS = 2048
"""Bounds the memory for attention over a long prompt."""


def open_batch(model: Any, most_rows: int) -> "Batch | SingleRow":
    """A batch where a row's whole state is keys and values that no other row affects."""
    config = model.config.get_text_config(decoder=True)
    kinds = {type(layer) for layer in DynamicCache(config=config).layers}
    rope = str(getattr(config, "rope_parameters", ""))
    scales_with_longest_row = "longrope" in rope or "dynamic" in rope
    if kinds <= {DynamicLayer, DynamicSlidingWindowLayer} and not scales_with_longest_row:
        return Batch(model, most_rows)
    return SingleRow(model)


class Batch:
    """Rows lie in buffers with room to spare, and all end at the same column.

    So a step writes one column, and joining or leaving copies one row. Growing the whole cache
    at every step, as `generate` does, costs more on a CPU than the model's own arithmetic.
    """

    def __init__(self, model: Any, most_rows: int) -> None:
        self._model = model
        self._most_rows = most_rows
        on_cuda = model.device.type == "cuda"
        self._most_bytes = torch.cuda.mem_get_info()[0] // 8 if on_cuda else _CPU_CACHE_BYTES
        self._reader = PromptReader(model, self._most_bytes // 2)
        self._bytes_per_token = 0
        self._buffers: list[torch.Tensor] = []
        """Each layer's keys and then its values: [rows, heads, columns, width]."""
        self._lengths: list[int] = []
        self._end = 0

    def has_room(self, prompt_length: int) -> bool:
        rows = len(self._lengths) + 1
        size = rows * max([prompt_length, *self._lengths]) * self._bytes_per_token
        return rows == 1 or (rows <= self._most_rows and size <= self._most_bytes)

    def is_overfull(self) -> bool:
        """Rows that reason at length can outgrow, many times over, the room that let them in."""
        rows = len(self._lengths)
        size = rows * max(self._lengths, default=0) * self._bytes_per_token
        return rows > 1 and size > 2 * self._most_bytes

    def add(self, prompt: tuple[int, ...]) -> torch.Tensor:
        """Add a last row, and return the logits of its first token."""
        prefill = self._reader.read(prompt)
        self._bytes_per_token = prefill.size // len(prompt)
        states = [state for layer in prefill.layers for state in layer]
        row = len(self._lengths)
        if not self._buffers:
            self._buffers = [state[:0] for state in states]
        if row == len(self._buffers[0]) or len(prompt) > self._end:
            self._lay_out(row + 1, len(prompt) + _SPARE_COLUMNS)
        for buffer, state in zip(self._buffers, states, strict=True):
            buffer[row, :, self._end - len(prompt) : self._end] = state[0]
        self._lengths.append(len(prompt))
        return prefill.logits

    def remove(self, row: int) -> None:
        """The last row takes its place."""
        length = self._lengths.pop()
        last = len(self._lengths)
        if row < last:
            self._lengths[row] = length
            columns = slice(self._end - length, self._end)
            for buffer in self._buffers:
                buffer[row, :, columns] = buffer[last, :, columns]

    def step(self, tokens: list[int]) -> torch.Tensor:
        """Append a token to each row, and return the logits of the next."""
        if self._end == self._buffers[0].shape[2]:
            self._lay_out(len(tokens), 0)
        device = self._model.device
        width = max(self._lengths)
        views = [
            buffer[: len(tokens), :, self._end - width : self._end + 1] for buffer in self._buffers
        ]
        positions = torch.tensor(self._lengths, device=device)[:, None]
        output = self._model(
            input_ids=torch.tensor(tokens, device=device)[:, None],
            attention_mask=torch.arange(width + 1, device=device) >= width - positions,
            position_ids=positions,
            cache=Cache(layers=list(map(_InPlaceLayer, views[::2], views[1::2]))),
            use_cache=True,
        )
        self._end += 1
        self._lengths = [length + 1 for length in self._lengths]
        logits: torch.Tensor = output.logits[:, -1]
        return logits

    def _lay_out(self, rows: int, end: int) -> None:
        """Move to new buffers, with at least this many rows and columns before the end."""
        used, width = len(self._lengths), max(self._lengths, default=0)
        end = max(end, width)
        rows = min(self._most_rows, 2 * rows)
        for index, old in enumerate(self._buffers):
            # Zeros, because a masked NaN would still spread through attention.
            new = old.new_zeros(rows, old.shape[1], end + _SPARE_COLUMNS, old.shape[3])
            new[:used, :, end - width : end] = old[:used, :, self._end - width : self._end]
            self._buffers[index] = new
        self._end = end


class _InPlaceLayer(DynamicLayer):  # type: ignore[no-untyped-call]
    """A view of the buffers whose last column awaits this step's keys and values."""

    def __init__(self, keys: torch.Tensor, values: torch.Tensor) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._whole = keys, values
        self.keys, self.values = keys[:, :, :-1], values[:, :, :-1]
        self.is_initialized = True

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *_: Any, **__: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        self.keys, self.values = keys, values = self._whole
        keys[:, :, -1:] = key_states
        values[:, :, -1:] = value_states
        return keys, values


class SingleRow:
    """For models with other state, such as Mamba layers: their own cache, one call at a time."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._cache = None

    def has_room(self, prompt_length: int) -> bool:
        return self._cache is None

    def is_overfull(self) -> bool:
        return False

    def add(self, prompt: tuple[int, ...]) -> torch.Tensor:
        return self.step(list(prompt))

    def remove(self, row: int) -> None:
        self._cache = None

    def step(self, tokens: list[int]) -> torch.Tensor:
        ids = torch.tensor([tokens], device=self._model.device)
        output = self._model(input_ids=ids, cache=self._cache, use_cache=True, logits_to_keep=1)
        self._cache = output.cache
        logits: torch.Tensor = output.logits[:, -1]
        return logits


@dataclass(frozen=True)
class Prefill:
    layers: list[tuple[torch.Tensor, torch.Tensor]]
    """Keys and values, each [1, heads, tokens, width]."""
    logits: torch.Tensor
    """For the token that follows."""

    @property
    def size(self) -> int:
        return sum(keys.nbytes + values.nbytes for keys, values in self.layers)


class PromptReader:
    """Samples of one task share all of a prompt, and questions about one sample most of it."""

    def __init__(self, model: Any, most_bytes: int) -> None:
        self._model = model
        self._free_bytes = most_bytes
        self._recent: OrderedDict[tuple[int, ...], Prefill] = OrderedDict()

    def read(self, prompt: tuple[int, ...]) -> Prefill:
        if prompt in self._recent:
            self._recent.move_to_end(prompt)
            return self._recent[prompt]
        cache = self._shared_start(prompt[:-1])
        for start in range(cache.get_seq_length(), len(prompt), _CHUNK_TOKENS):
            chunk = torch.tensor([prompt[start : start + _CHUNK_TOKENS]], device=self._model.device)
            output = self._model(input_ids=chunk, cache=cache, use_cache=True, logits_to_keep=1)
        layers = [(layer.keys, layer.values) for layer in cache.layers]
        prefill = self._recent[prompt] = Prefill(layers, output.logits[:, -1].clone())
        self._free_bytes -= prefill.size
        while self._free_bytes < 0:
            self._free_bytes += self._recent.popitem(last=False)[1].size
        return prefill

    def _shared_start(self, prompt: tuple[int, ...]) -> Any:
        shared = ((_shared_length(prompt, other), other) for other in self._recent)
        length, nearest = max(shared, default=(0, ()))
        if not length:
            return DynamicCache()
        layers = self._recent[nearest].layers
        return DynamicCache(
            [(keys[:, :, :length], values[:, :, :length]) for keys, values in layers]
        )


def _shared_length(first: tuple[int, ...], second: tuple[int, ...]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))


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


class Engine:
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
