"""Which server may have the user's key and code, and which model may be loaded.

A study file, a run's folder and a gate can all come from anyone. What one of them names is used
only if the user has named it too.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from falsetrust.calls.endpoints import DEFAULT_MODEL, Endpoint, normalise_model
from falsetrust.errors import InputError
from falsetrust.models import open_model
from falsetrust.models.local.checkpoint import find_on_disk
from falsetrust.records import digest
from falsetrust.util.machine import cache_folder


def require_trusted(
    model: str,
    address: str | None,
    source: Path | str,
    allowed: Collection[str | None] = (),
    *,
    ever_named: bool = True,
) -> str | None:
    """The base URL for a model that `source` places at `address`: None for the usual one.

    Any other must be among `allowed` or, with `ever_named`, one that the user has named for this
    provider on this machine. A server that has had one provider's key may not have another's.
    """
    if address is None or address == open_model(model).address:
        return None
    if address not in allowed and not (ever_named and _mark(model, address).exists()):
        new = ", which you have not named on this machine" if ever_named else ""
        raise InputError(
            f"{source} would send {model}'s requests and key to {address}{new}.",
            f"If you trust that server, add --allow-server {address}",
        )
    return address


def require_named_model(
    model: str,
    base_url: str | None,
    source: Path | str,
    allowed: Collection[str] = (),
    *,
    own_code: bool,
) -> None:
    """For a model that only `source` names, at the `base_url` that the user gave.

    The user's `own_code` goes only where the command or the environment says. A run's code is no
    secret, and may also go to a provider's own address.
    """
    provider = _provider(model)
    if own_code and provider == "openai":
        base_url = base_url or os.environ.get("OPENAI_BASE_URL")
    if provider == "local":
        may_go = _is_at_hand(normalise_model(model))
    elif base_url:
        # Any other provider would let the file choose which of the user's keys that server gets.
        may_go = provider == "openai" or base_url in allowed or _mark(model, base_url).exists()
    else:
        may_go = not own_code
    if not may_go:
        server = "" if provider == "local" else ", and any server of its own with --base-url"
        raise InputError(
            f"{source} asks for the model {model}, which you have not named.",
            f"If that model may have the code, name it with --model{server}.",
        )


def remember_servers(endpoints: Iterable[Endpoint]) -> None:
    for endpoint in endpoints:
        if address := endpoint.model.address:
            # Where the cache cannot be written, the user names the server again.
            with suppress(OSError):
                mark = _mark(endpoint.choice.name, address)
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()


def _mark(model: str, address: str) -> Path:
    return cache_folder() / "servers" / digest(_provider(model), address)


def _provider(model: str) -> str:
    return normalise_model(model).partition(":")[0]


def _is_at_hand(model: str) -> bool:
    """The default, or one that the user has downloaded. A folder could have come with the file."""
    name = model.partition(":")[2]
    if os.path.lexists(os.path.expanduser(name)):
        return False
    return model == DEFAULT_MODEL or bool(find_spec("huggingface_hub") and find_on_disk(name))
