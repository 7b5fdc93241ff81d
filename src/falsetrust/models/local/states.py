"""What a model holds in its middle layer as it reads a text."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from falsetrust.errors import InputError
from falsetrust.models.local.checkpoint import Checkpoint
from falsetrust.models.local.loading import load

_MOST_TOKENS = 512
_MOST_CHARACTERS = 16 * _MOST_TOKENS
_BATCH_TOKENS = 1024

State = np.typing.NDArray[np.float32]


class _Reached(Exception):
    """Ends the forward pass, since the later layers are not needed."""


class StateReader:
    """For one thread at a time."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._model, self._tokenizer = load(checkpoint)
        self._most = min(_MOST_TOKENS, checkpoint.context_tokens or _MOST_TOKENS)
        depth = self._model.config.get_text_config().num_hidden_layers
        lists = (m for m in self._model.get_decoder().modules() if type(m) is torch.nn.ModuleList)
        layers = next((found for found in lists if len(found) == depth), None)
        if layers is None:
            raise InputError(f"Cannot find the layers of {checkpoint.source}.", "Choose another.")
        layers[(depth - 1) // 2].register_forward_hook(self._stop)

    def read(self, texts: Sequence[str]) -> Iterator[tuple[str, State]]:
        """Each text's mean state, longest first. Of a long text it reads the end."""
        ids = {text: self._encode(text) for text in texts}
        waiting = sorted(ids, key=lambda text: len(ids[text]))
        while waiting:
            width = len(ids[waiting[-1]])
            batch = [waiting.pop() for _ in range(min(len(waiting), _BATCH_TOKENS // width))]
            # No token sees a later one, so padding at the end needs no mask.
            padded = [ids[text] + [0] * (width - len(ids[text])) for text in batch]
            with torch.inference_mode(), suppress(_Reached):
                self._model(torch.tensor(padded, device=self._model.device), use_cache=False)
            # Or the few tokens with huge activations would be all of the mean.
            states = torch.nn.functional.normalize(self._states.float(), dim=-1)
            for text, rows in zip(batch, states, strict=True):
                yield text, rows[: len(ids[text])].mean(dim=0).cpu().numpy()

    def _encode(self, text: str) -> list[int]:
        end = text[-_MOST_CHARACTERS:].encode(errors="replace").decode()
        ids: list[int] = self._tokenizer.encode(end, split_special_tokens=True, verbose=False)
        return ids[-self._most :] or [0]

    def _stop(self, layer: Any, inputs: Any, output: Any) -> None:
        self._states: torch.Tensor = output[0] if isinstance(output, tuple) else output
        raise _Reached
