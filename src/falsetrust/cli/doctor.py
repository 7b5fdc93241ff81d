"""`falsetrust doctor`"""

from dataclasses import asdict

import typer
from rich.table import Table
from rich.text import Text

from falsetrust.cli import options
from falsetrust.cli.output import Json, err, out, print_json
from falsetrust.util.text import printable

_STYLES = {"ok": "green", "limited": "yellow", "failed": "bold red"}


def doctor(sandbox: options.Sandbox = None, json: Json = False) -> None:
    """Say what works on this machine, and how to fix what does not."""
    from falsetrust.verify.doctor import diagnose

    with err.status("Checking the sandbox"):
        diagnosis = diagnose(sandbox)
    if json:
        print_json({"healthy": diagnosis.healthy, **asdict(diagnosis)})
    else:
        table = Table(box=None, show_header=False, pad_edge=False)
        for finding in diagnosis.findings:
            words = printable(f"{finding.detail}\n{finding.fix}".strip())
            table.add_row(Text(finding.state, _STYLES[finding.state]), finding.subject, words)
        out.print(table)
    if not diagnosis.healthy:
        raise typer.Exit(1)
