from pathlib import Path


def write_locale_module(path, translator, messages):
    items = ", ".join(f'"{key}": "{text}"' for key, text in messages.items())
    Path(path).write_text(
        f"# Translated by {translator}\nMESSAGES = {{{items}}}\n", encoding="utf-8"
    )
