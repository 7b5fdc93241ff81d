"""Settings that users write, checked with errors that name the key."""

from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from falsetrust.errors import InputError
from falsetrust.util.registry import unknown_name

T = TypeVar("T")
Distinct = Annotated[list[T], AfterValidator(lambda values: list(dict.fromkeys(values)))]
Count = Annotated[int, Field(ge=1, strict=True)]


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
            first = error.errors()[0]
            key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
            where = f"{place}, at {key[1:]}" if key else place
            if first["type"] == "value_error":
                raise InputError(f"{where}: {first['ctx']['error']}") from None
            given = "" if first["type"] == "missing" else f" It is {first['input']!r}."
            raise InputError(f"{where}: {first['msg']}.{given}") from None
