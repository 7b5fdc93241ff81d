"""Which server may have the user's key and code.

A run's folder may come from anyone, so the server that it names gets a key only if it is here.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from falsetrust.calls.endpoints import Endpoint, open_endpoints
from falsetrust.errors import InputError
from falsetrust.models import open_model
from falsetrust.models.local.checkpoint import find_on_disk
from falsetrust.records import digest
from falsetrust.study.settings import DEFAULT_MODEL, CallLimits, ModelChoice, normalise_model
from falsetrust.util.machine import cache_folder


def remember_servers(endpoints: Iterable[Endpoint]) -> None:
    for endpoint in endpoints:
        if address := endpoint.model.address:
            # Where the cache cannot be written, the user names the server again.
            with suppress(OSError):
                mark = _mark(endpoint.name, address)
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()


def is_trusted(model: str, address: str) -> bool:
    """For the model's provider: a server that has had one provider's key may not have another's."""
    return _mark(model, address).exists()


def _mark(model: str, address: str) -> Path:
    provider = normalise_model(model).partition(":")[0]
    return cache_folder() / "servers" / digest(provider, address)


def open_judge(
    name: str, base_url: str | None, price: tuple[float, float] | None, limits: CallLimits
) -> Endpoint:
    choice = ModelChoice.checked({"name": name, "base_url": base_url, "price": price})
    return open_endpoints([choice], limits)[choice.name]


def server_for_run(model: str, recorded: str | None, run: Path) -> str | None:
    """The base URL for a model that the run called at `recorded`, where the user gave none."""
    if recorded is None or recorded == open_model(model).address:
        return None
    if not is_trusted(model, recorded):
        raise InputError(
            f"{run} called {model} at {recorded}, which you have not named on this machine.",
            "If that server may have your key and the run's code, give it as --base-url.",
        )
    return recorded


def check_model_of_run(model: str, base_url: str | None, run: Path) -> None:
    """A provider's own address may have its own key, and the run's code is no secret of ours."""
    if not (_may_go_unnamed(model, base_url) or (base_url is None and _provider(model) != "local")):
        raise _unnamed(run, model)


def check_model_of_gate(model: str, base_url: str | None, gate: Path | str) -> None:
    """The user's own code goes only where the command or the environment says."""
    from_environment = os.environ.get("OPENAI_BASE_URL") if _provider(model) == "openai" else None
    if not _may_go_unnamed(model, base_url or from_environment):
        raise _unnamed(gate, model)


def _may_go_unnamed(model: str, base_url: str | None) -> bool:
    if _provider(model) == "local":
        return _is_at_hand(normalise_model(model))
    # Any other provider would let the file choose which of the user's keys that server gets.
    return bool(base_url and (_provider(model) == "openai" or is_trusted(model, base_url)))


def _is_at_hand(model: str) -> bool:
    """The default, or one that the user has downloaded. A folder could have come with the file."""
    name = model.partition(":")[2]
    if os.path.lexists(os.path.expanduser(name)):
        return False
    return model == DEFAULT_MODEL or bool(find_spec("huggingface_hub") and find_on_disk(name))


def _provider(model: str) -> str:
    return normalise_model(model).partition(":")[0]


def _unnamed(file: Path | str, model: str) -> InputError:
    server = "" if _provider(model) == "local" else ", and any server of its own with --base-url"
    return InputError(
        f"{file} asks for the model {model}, which you have not named.",
        f"If that model may have the code, name it with --model{server}.",
    )
