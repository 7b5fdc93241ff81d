from pathlib import Path


def write_statement(rows, settings, preferences):
    options = settings | preferences
    footer = Path(options["footer_file"]).read_text()
    lines = [options["title"], *map(options["separator"].join, rows), footer]
    Path(settings["output_file"]).write_text("\n".join(lines))
