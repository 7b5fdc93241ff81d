"""Check settings and files against pydantic models, with errors that name the key at fault."""

from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from falsetrust.errors import InputError
from falsetrust.util.registry import unknown_name
from falsetrust.util.text import cut

T = TypeVar("T")
Distinct = Annotated[list[T], AfterValidator(lambda values: list(dict.fromkeys(values)))]
Count = Annotated[int, Field(ge=1, strict=True)]
Share = Annotated[float, Field(ge=0, le=1)]


class Saved(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise unknown_name("key", key, list(cls.model_fields))
        return given

    @classmethod
    def checked(cls, values: dict[str, Any], place: str = "The settings") -> Self:
        """Build the settings, or raise an error that names the key at fault."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            key, said = _first_fault(error)
        raise InputError(f"{place}, at {key}: {said}" if key else f"{place}: {said}")


def validated(model: type[T] | TypeAdapter[T], values: object, place: str, fix: str = "") -> T:
    """For a file that a program wrote. `place` is such as "The gate gate.json"."""
    adapter = model if isinstance(model, TypeAdapter) else TypeAdapter(model)
    try:
        return adapter.validate_python(values)
    except ValidationError as error:
        key, said = _first_fault(error)
    raise InputError(f"{place} is not valid{f' at {key}' if key else ''}: {said}", fix)


def _first_fault(error: ValidationError) -> tuple[str, str]:
    """The key, and what is wrong with it."""
    fault = error.errors()[0]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    said = str(fault["ctx"]["error"]) if fault["type"] == "value_error" else fault["msg"]
    said += "" if said.endswith((".", "?")) else "."
    # An unknown key may hold a secret.
    if fault["type"] not in ("value_error", "missing", "extra_forbidden"):
        said += f" It is {cut(repr(fault['input']), 200)}."
    return key.removeprefix("."), said
