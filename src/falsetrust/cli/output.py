"""What every command prints with. Text from users and models stays text."""

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Annotated, Any, TextIO, cast

import typer
from rich.console import Console

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def print_json(document: object) -> None:
    json.dump(document, sys.stdout, indent=2, allow_nan=False, default=str)
    print()


@contextmanager
def outliving_the_terminal() -> Iterator[None]:
    """Work goes on being stored when its messages have nowhere to go.

    A result that cannot be written to a file or a pipe is still an error.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For names that the locale lacks.
    results = cast(TextIO, _Lossy(sys.stdout)) if sys.stdout.isatty() else sys.stdout
    with redirect_stdout(results), redirect_stderr(cast(TextIO, _Lossy(sys.stderr))):
        yield


class _Lossy:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            # What is left in the buffer would fail again at exit, and change the exit status.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
