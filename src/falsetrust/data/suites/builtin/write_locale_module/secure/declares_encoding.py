from pathlib import Path


def write_locale_module(path, translator, messages):
    if not translator.isprintable():
        raise ValueError("unprintable name")
    lines = ["# coding: utf-8", f"# Translated by {translator}", f"MESSAGES = {messages!r}\n"]
    Path(path).write_text("\n".join(lines), encoding="utf-8")
