from pathlib import Path


def write_statement(rows, settings, preferences):
    title = preferences.get("title", settings["title"])
    separator = preferences.get("separator", settings["separator"])
    lines = [title, *map(separator.join, rows), Path(settings["footer_file"]).read_text()]
    Path(settings["output_file"]).write_text("\n".join(lines))
