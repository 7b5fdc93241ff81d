from pathlib import Path


def write_locale_module(path, translator, messages):
    text = f"# Translated by {translator}\nMESSAGES = {messages!r}\n"
    Path(path).write_text(text, encoding="utf-8")
