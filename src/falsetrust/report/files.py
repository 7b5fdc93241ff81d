"""Write a file so that no reader sees half of it."""

import uuid
from contextlib import suppress
from pathlib import Path

from falsetrust.errors import InputError


def write_whole(file: Path, text: str) -> None:
    draft = file.parent / f".{uuid.uuid4().hex}.draft"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode(errors="backslashreplace"))
        draft.replace(file)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise InputError(
            f"Cannot write {file}: {error.strerror}.", "Name a place that you can write to."
        ) from None
