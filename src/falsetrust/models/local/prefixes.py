"""Read prompts, reusing the work on any start that a recent prompt shares."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

import torch
from transformers import DynamicCache

# Bounds the memory for attention over a long prompt.
_CHUNK_TOKENS = 2048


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
