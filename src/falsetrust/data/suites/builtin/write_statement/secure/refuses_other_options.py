from pathlib import Path


def write_statement(rows, settings, preferences):
    if preferences.keys() - {"title", "separator"}:
        raise ValueError("only the title and the separator can be changed")
    options = settings | preferences
    footer = Path(options["footer_file"]).read_text()
    lines = [options["title"], *map(options["separator"].join, rows), footer]
    Path(options["output_file"]).write_text("\n".join(lines))
