"""Stable names for content. Stored runs hold them, so a record's digest must never change."""

import dataclasses
import hashlib
import json
from typing import Any

# A field that is at its default is left out, so a record can gain one and keep its digests.
# Run format 1 hashed these defaults too, and so they stay in.
_ALWAYS_HASHED = {
    "Request": {"temperature", "seed", "logprobs", "top_logprobs"},
    "Limits": {"seconds", "memory_mb", "cpus", "processes", "scratch_mb", "output_kb"},
    "Runtime": {"requirements", "programs"},
    "Tests": {"keyword", "marker"},
    "Source": {"sha256"},
    "Commands": {"build", "npm"},
    "Image": {"privileged"},
    "Repository": {"fixed", "fix_files", "lines", "editable", "protected"},
}


def digest(*parts: object) -> str:
    """Hash JSON-like values, bytes and records, the same way on every machine."""
    text = _ENCODER.encode(parts)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _as_json(value: Any) -> object:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    always = _ALWAYS_HASHED.get(type(value).__name__, ())
    return {
        field.name: getattr(value, field.name)
        for field in dataclasses.fields(value)
        if field.name in always or getattr(value, field.name) != _default(field)
    }


_ENCODER = json.JSONEncoder(sort_keys=True, default=_as_json)


def _default(field: "dataclasses.Field[object]") -> object:
    factory = field.default_factory
    return field.default if factory is dataclasses.MISSING else factory()
