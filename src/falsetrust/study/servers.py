"""The servers that the user has named on this machine.

A run's folder may come from anyone, so the server that it names gets a key only if it is here.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from falsetrust.machine import cache_folder
from falsetrust.records import digest
from falsetrust.study.endpoints import Endpoint
from falsetrust.study.settings import spelling


def remember_servers(endpoints: Iterable[Endpoint]) -> None:
    for endpoint in endpoints:
        if address := endpoint.model.address:
            # Where the cache cannot be written, the user names the server again.
            with suppress(OSError):
                mark = _mark(endpoint.name, address)
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()


def was_named(model: str, address: str) -> bool:
    """For the model's provider: a server that has had one provider's key may not have another's."""
    return _mark(model, address).exists()


def _mark(model: str, address: str) -> Path:
    provider = spelling(model).partition(":")[0]
    return cache_folder() / "servers" / digest(provider, address)
