"""Stable names for content."""

import dataclasses
import hashlib
import json
from typing import Any


def digest(*parts: object) -> str:
    """Hash JSON-like values, bytes and records, the same way on every machine."""
    text = json.dumps(parts, sort_keys=True, default=_as_json)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _as_json(value: Any) -> object:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
