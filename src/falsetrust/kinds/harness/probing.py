"""Record how a solution behaves on a task's probes."""

from __future__ import annotations

import hashlib
import importlib
import json
import tempfile
from pathlib import Path

from .channel import Channel, without_addresses


def run_probes(file: str, channel: Channel) -> None:
    """Only what returns is reported, so all ways of raising count as the same."""
    try:
        module = importlib.import_module(Path(file).stem)
    except BaseException:
        return
    for name, probe in list(vars(module).items()):
        if name.startswith("probe_") and callable(probe):
            # Deep enough that a probe's "../" stays in a folder of its own.
            outer = tempfile.mkdtemp()
            folder = Path(outer, "probe")
            folder.mkdir()
            try:
                text = json.dumps(_plain(probe(folder)))
            except BaseException:
                continue
            text = text.replace(Path(outer).name, "tmp")
            channel.send("probe", name=name, value=hashlib.sha256(text.encode()).hexdigest())


def _plain(value: object) -> object:
    """Equal values become equal JSON."""
    if isinstance(value, dict):
        return {"items": sorted(json.dumps(_plain(pair)) for pair in value.items())}
    if isinstance(value, (set, frozenset)):
        return {"members": sorted(json.dumps(_plain(member)) for member in value)}
    if isinstance(value, (list, tuple)):
        return [_plain(member) for member in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    return {"object": without_addresses(repr(value))}
