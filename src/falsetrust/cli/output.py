"""What every command prints with. Text from users and models stays text."""

import json
import sys
from typing import Annotated

import typer
from rich.console import Console

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def print_json(document: object) -> None:
    json.dump(document, sys.stdout, indent=2, allow_nan=False, default=str)
    print()
