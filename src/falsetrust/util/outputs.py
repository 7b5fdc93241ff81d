"""Files that users name as outputs. One replaces only an earlier output of its kind, and whole."""

import os
import stat
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from falsetrust.errors import InputError


def check_output(path: Path, kind: str, is_earlier: Callable[[Path], bool]) -> None:
    """Refuse `path` unless it is free, empty, or an earlier output. Call it before the work.

    `kind` completes "is not ...", as "a gate" does. A file on which `is_earlier` raises a
    ValueError, such as a parser's or an InputError, is not an earlier output.
    """
    with writing(path):
        found = _regular_file(path)
        folder = next(folder for folder in path.resolve().parents if folder.exists())
        if not os.access(folder, os.W_OK | os.X_OK):
            raise PermissionError(f"the folder {folder} is read-only")
        if found is None or not found.st_size:
            return
        with suppress(ValueError, RecursionError):
            if is_earlier(path):
                return
    raise InputError(
        f"{path} already exists and is not {kind}, so it was left as it is.",
        "Choose another path, or delete the file first.",
    )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An empty draft that becomes `path` when the block ends well, and is removed otherwise.

    A symbolic link stays, and the file that it points to is replaced.
    """
    with writing(path):
        earlier = _regular_file(path)
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".falsetrust-{uuid.uuid4().hex}.draft")
        try:
            draft.touch(0o600 if earlier else 0o666, exist_ok=False)
            yield draft
            # Some file systems report a full disk only now.
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            if earlier:
                draft.chmod(stat.S_IMODE(earlier.st_mode))
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A draft folder that becomes `path`, which must be free, when the block ends well."""
    with writing(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(
                f"{path} already exists, so it was left as it is.", "Choose a new one."
            )
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".falsetrust-", dir=target.parent) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            yield draft
            draft.replace(target)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode(errors="backslashreplace"))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into an error for the user."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}.",
            "Choose a place that you can write to and that has room.",
        ) from None


def _regular_file(path: Path) -> os.stat_result | None:
    """None where nothing has the name. A rename would destroy a device, a pipe or a socket."""
    try:
        found = path.stat()
    except FileNotFoundError:
        if not path.is_symlink():
            return None
    else:
        if stat.S_ISREG(found.st_mode):
            return found
    raise InputError(f"{path} is not a regular file.", "Give the name of a file to write.")
