"""Where a judge's replies are kept, so that unchanged code is not paid for twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from falsetrust.errors import InputError
from falsetrust.records import Reply, Request
from falsetrust.store import RunWriter


class _Replies(RunWriter):
    """A run that holds only calls. It owns up to no spending, so a cap is for one command."""

    def spend(self) -> list[dict[str, Any]]:
        return []

    def facts(self, prefix: str = "") -> dict[str, Any]:
        return {}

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
    with turn, _Replies(folder) as replies:
        yield replies
