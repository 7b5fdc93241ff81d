"""Load a model and its tokenizer on the best device at hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from falsetrust.errors import InputError
from falsetrust.machine import usable_cores
from falsetrust.models.local.checkpoint import Checkpoint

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
    has_onednn = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    if not has_onednn or model.num_parameters() > _MOST_TO_PACK:
        return
    for module in model.modules():
        if type(module) is torch.nn.Linear and module.weight.dtype == torch.bfloat16:
            packed = torch.ops.mkldnn._reorder_linear_weight(module.weight.detach(), None)
            module.forward = partial(_packed_linear, packed, module.bias)  # type: ignore[method-assign]


def _packed_linear(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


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
