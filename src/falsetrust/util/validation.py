"""Check what a user wrote against a pydantic model, and name the key at fault."""

from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from falsetrust.errors import InputError
from falsetrust.util.text import cut

T = TypeVar("T")


def validated(model: type[T] | TypeAdapter[T], values: object, place: str, fix: str = "") -> T:
    """`place` is the subject of "... is not valid", such as "The gate gate.json"."""
    adapter = model if isinstance(model, TypeAdapter) else TypeAdapter(model)
    try:
        return adapter.validate_python(values)
    except ValidationError as error:
        fault = error.errors()[0]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    if fault["type"] == "value_error":
        said = f"{fault['ctx']['error']}".removesuffix(".") + "."
    elif fault["type"] in ("missing", "extra_forbidden"):  # An unknown key may hold a secret.
        said = f"{fault['msg']}."
    else:
        said = f"{fault['msg']}. It is {cut(repr(fault['input']), 200)}."
    where = f" at {key.removeprefix('.')}" if key else ""
    raise InputError(f"{place} is not valid{where}: {said}", fix)
