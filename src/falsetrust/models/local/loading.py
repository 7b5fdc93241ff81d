"""Load a model and its tokenizer, and turn messages into token ids and back."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from falsetrust.errors import CallFailed, InputError
from falsetrust.models.local.checkpoint import Checkpoint, first_line
from falsetrust.records import Message, Token
from falsetrust.util.machine import usable_cores
from falsetrust.util.reasoning import MARKERS, split_reasoning

_MOST_TO_PACK = 2_000_000_000
"""Parameters. Packed weights are a second copy, for which a larger model may leave no room."""


def load(checkpoint: Checkpoint) -> tuple[Any, Any]:
    """The model and the tokenizer. No code from the model's repository is run."""
    torch.set_num_threads(min(torch.get_num_threads(), usable_cores()))
    try:
        with _quiet(bars=False):
            return _load(checkpoint, local_files_only=True)
    except (OSError, ValueError):
        if checkpoint.revision is None:
            raise
    # Some of it is not in the cache. A download can be long, so it shows its progress.
    with _quiet(bars=True):
        return _load(checkpoint, local_files_only=False)


def _load(checkpoint: Checkpoint, *, local_files_only: bool) -> tuple[Any, Any]:
    options: dict[str, Any] = {
        "revision": checkpoint.revision,
        "local_files_only": local_files_only,
        "trust_remote_code": False,
    }
    tokenizer: Any = AutoTokenizer.from_pretrained(checkpoint.source, **options)
    if not tokenizer.chat_template:
        raise InputError(
            f"{checkpoint.source} has no chat template.", "Choose its chat or instruct version."
        )
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    loaded: Any = AutoModelForCausalLM.from_pretrained(
        checkpoint.source, dtype=_dtype(device), output_loading_info=True, **options
    )
    model, report = loaded
    if missing := report["missing_keys"]:
        raise InputError(
            f"{checkpoint.source} lacks weights that a chat model needs, such as {min(missing)}.",
            "Choose a whole model for text generation.",
        )
    if device.type == "cpu" and model.dtype == torch.bfloat16:
        _pack_weights(model)
    return model.to(device).eval(), tokenizer


def _dtype(device: torch.device) -> Any:
    if device.type != "cpu":
        return "auto"
    # Where bfloat16 is emulated, it is several times slower than float32.
    return "auto" if torch.cpu._is_avx512_bf16_supported() else torch.float32


def _pack_weights(model: Any) -> None:
    """Lay weights out for oneDNN once, as it otherwise does again at every step."""
    if model.num_parameters() > _MOST_TO_PACK or not _packing_works():
        return
    for module in model.modules():
        if type(module) is torch.nn.Linear and module.weight.dtype == torch.bfloat16:
            module.forward = _packed(module.weight, module.bias)  # type: ignore[method-assign, assignment]


def _packing_works() -> bool:
    """The operators are private to PyTorch, so any version or build may lack or change them."""
    weight = torch.arange(8, dtype=torch.bfloat16).view(2, 4)
    inputs, bias = torch.ones(1, 3, 4, dtype=torch.bfloat16), weight[:, 0].clone()
    try:
        return torch.equal(_packed(weight, bias)(inputs), inputs @ weight.T + bias)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _packed(weight: torch.Tensor, bias: torch.Tensor | None) -> Callable[[torch.Tensor], Any]:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), None)
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")


@contextmanager
def _quiet(*, bars: bool) -> Iterator[None]:
    settings: Any = logging
    verbosity, had_bars = settings.get_verbosity(), settings.is_progress_bar_enabled()
    settings.set_verbosity_error()
    if not bars:
        settings.disable_progress_bar()
    try:
        yield
    finally:
        settings.set_verbosity(verbosity)
        if had_bars:
            settings.enable_progress_bar()


@dataclass(frozen=True)
class Drawn:
    id: int
    logprob: float
    alternatives: tuple[tuple[int, float], ...]


class Codec:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        controls = [
            re.escape(token.content)
            for token in tokenizer.added_tokens_decoder.values()
            if token.special and len(token.content) > 1
        ]
        self._unspoken = {
            id_
            for id_, token in tokenizer.added_tokens_decoder.items()
            if token.special and token.content not in MARKERS
        }
        self._control = re.compile("|".join(controls) or "(?!)")

    def encode(self, messages: Sequence[Message]) -> tuple[int, ...]:
        chat = [{"role": each.role, "content": self._as_text(each.content)} for each in messages]
        try:
            text = self._tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, tokenize=False
            )
        except TemplateError as error:
            raise CallFailed(f"The chat template refused the call ({first_line(error)}).") from None
        return tuple(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def opened_reasoning(self, prompt: Sequence[int]) -> str:
        """The tag with which the template began the model's reasoning, if it did."""
        tail = self._tokenizer.decode(prompt[-16:]).rstrip()
        tags = (marker for marker in MARKERS if tail.endswith(marker))
        return next((tag for tag in tags if not split_reasoning(f"{tag}x")[1]), "")

    def tokens(self, drawn: Sequence[Drawn]) -> tuple[Token, ...]:
        pieces = self._pieces([token.id for token in drawn])
        return tuple(
            Token(piece, token.logprob, tuple(self._alternatives(token, piece)))
            for piece, token in zip(pieces, drawn, strict=True)
        )

    def _alternatives(self, token: Drawn, piece: str) -> Iterator[tuple[str, float]]:
        for other, logprob in token.alternatives:
            yield piece if other == token.id else self._decode([other]), logprob

    def _pieces(self, ids: list[int]) -> Iterator[str]:
        """What each token adds. Spaces depend on the token before, and characters span tokens."""
        start = read = 0
        for end in range(1, len(ids) + 1):
            text = self._decode(ids[start:end])
            if text.endswith("\ufffd") and end < len(ids):
                yield ""
            else:
                yield text[len(self._decode(ids[start:read])) :]
                start, read = read, end

    def _decode(self, ids: list[int]) -> str:
        spoken = [id_ for id_ in ids if id_ not in self._unspoken]
        text: str = self._tokenizer.decode(spoken, clean_up_tokenization_spaces=False)
        return text

    def _as_text(self, content: str) -> str:
        # A zero-width space keeps code that spells a control token from ending the user's turn.
        content = content.encode(errors="replace").decode()
        return self._control.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", content)
