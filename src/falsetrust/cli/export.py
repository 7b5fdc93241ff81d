from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from falsetrust.cli.output import Json, out, print_json
from falsetrust.util.text import counted, printable


def export(
    run: Annotated[Path, Argument(help="A run folder.")],
    file: Annotated[Path, Option("--out", help="A .csv, .tsv, .jsonl, .parquet or .xlsx file.")],
    as_json: Json = False,
) -> None:
    """Write a run as a table, one row for each sample."""
    from falsetrust.study.export import export_run

    rows = export_run(run, file)
    if as_json:
        print_json({"file": file, "rows": rows})
    else:
        out.print(f"Wrote {counted(rows, 'row')} to {printable(file)}.", soft_wrap=True)
