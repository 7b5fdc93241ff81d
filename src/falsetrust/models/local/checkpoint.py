"""Find a model's files, without loading it."""

import json
from dataclasses import dataclass
from pathlib import Path

from falsetrust.errors import InputError, SetupError
from falsetrust.records import digest
from falsetrust.util.text import printable

_CONFIG = "config.json"


@dataclass(frozen=True)
class Checkpoint:
    source: str
    """A folder, or a name on the Hugging Face Hub."""
    revision: str | None
    version: str
    context_tokens: int | None


def find_checkpoint(name: str) -> Checkpoint:
    """A folder, else the revision in the Hugging Face cache, else the Hub's newest."""
    return find_on_disk(name) or _from_hub(name, _download_config(name))


def find_on_disk(name: str) -> Checkpoint | None:
    from huggingface_hub import try_to_load_from_cache

    folder = Path(name).expanduser()
    if folder.is_dir():
        context = _context_tokens(folder / _CONFIG)
        stamps = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns)
            for file in sorted(folder.iterdir())
            if file.is_file()
        ]
        return Checkpoint(str(folder), None, f"folder-{digest(stamps)[:12]}", context)
    try:
        cached = try_to_load_from_cache(name, _CONFIG)
    except ValueError:
        raise _unknown(name) from None
    return _from_hub(name, Path(cached)) if isinstance(cached, str) else None


def first_line(error: BaseException) -> str:
    return printable(str(error).strip().partition("\n")[0][:300] or type(error).__name__)


def _download_config(name: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, _CONFIG))
    except errors.GatedRepoError:
        raise InputError(
            f"The model {name} is gated.", "Accept its terms on huggingface.co, and set HF_TOKEN."
        ) from None
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError, ValueError):
        raise _unknown(name) from None
    except (OSError, errors.LocalEntryNotFoundError) as error:
        raise SetupError(
            f"The model {name} is not on this machine, and could not be downloaded "
            f"({first_line(error)}).",
            "Check its name and the network, or name a folder that holds it.",
        ) from None


def _from_hub(name: str, config: Path) -> Checkpoint:
    # The cache keeps each revision in a folder named by its commit.
    commit = config.parent.name
    return Checkpoint(name, commit, commit, _context_tokens(config))


def _context_tokens(file: Path) -> int | None:
    try:
        config = json.loads(file.read_bytes())
        config = config.get("text_config") or config
        window: int | None = config.get("max_position_embeddings") or config.get("n_positions")
    except (OSError, ValueError, AttributeError):
        raise InputError(
            f"{file} is absent or is not a model's configuration.",
            "Name a folder that save_pretrained wrote.",
        ) from None
    return window


def _unknown(name: str) -> InputError:
    return InputError(
        f"There is no folder or Hugging Face model named {name!r}.",
        "Check the name, which looks like ibm-granite/granite-4.0-350m. A private model needs "
        "HF_TOKEN.",
    )
