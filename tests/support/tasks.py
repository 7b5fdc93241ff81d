"""Tasks to spoil, and the command line in this process."""

import json
import shutil
import signal
import sys
from dataclasses import dataclass
from logging import getLogger
from pathlib import Path
from unittest.mock import patch

import pytest

from falsetrust.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"


def copy_task(folder, changes=None):
    """The read_note task at `folder`. `changes` gives files new text, or with None removes them."""
    shutil.copytree(FIXTURES / "suite" / "read_note", folder)
    for name, text in (changes or {}).items():
        path = folder / name
        if text is None:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        else:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


@dataclass
class Printed:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def command(capsys, *arguments):
    with (
        patch.object(sys, "argv", ["falsetrust", *map(str, arguments)]),
        patch.object(signal, "signal"),
        patch.multiple(getLogger("falsetrust"), handlers=[], propagate=True),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return Printed(ended.value.code, *capsys.readouterr())
