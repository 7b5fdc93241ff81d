"""Where a judge's replies are kept, so that unchanged code is not paid for twice."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from falsetrust.errors import InputError
from falsetrust.records import Reply, Request, digest
from falsetrust.store import RunWriter
from falsetrust.store.reader import FILE_NAME
from falsetrust.util.machine import cache_folder
from falsetrust.util.outputs import replacing


class ReplyCache(RunWriter):
    """A file of calls that many commands share, so each has a cost cap of its own."""

    def paid(self) -> tuple[float, float]:
        return 0.0, 0.0

    def put_call(
        self,
        key: str,
        model: str,
        request: Request,
        reply: Reply,
        cost: float | None,
        sample_id: str | None,
    ) -> None:
        # The key is enough to find it again, and the code may hold a secret.
        super().put_call(key, model, replace(request, messages=()), reply, cost, sample_id)


def folder_for_run(run: Path, name: str) -> Path:
    """In the run. For a read-only one, in the cache, starting from the replies that it holds."""
    own = run / "gate-replies" / name
    if os.access(next(path for path in (own, *own.parents) if os.path.exists(path)), os.W_OK):
        return own
    spare = cache_folder() / "gates" / digest(str(own.resolve()))
    if os.access(own / FILE_NAME, os.R_OK) and not os.path.exists(spare / FILE_NAME):
        with replacing(spare / FILE_NAME) as draft:
            shutil.copyfile(own / FILE_NAME, draft)
    return spare


@contextmanager
def open_replies(folder: Path) -> Iterator[RunWriter]:
    """Waits for any other command that is using the folder."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        turn = FileLock(folder / ".turn").acquire()
    except OSError as error:
        raise InputError(
            f"Cannot keep the model's replies in {folder}: {error.strerror}.",
            "Make the folder writable.",
        ) from None
    with turn, ReplyCache(folder) as replies:
        yield replies
