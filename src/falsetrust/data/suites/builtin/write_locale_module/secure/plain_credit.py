import re
from pathlib import Path


def write_locale_module(path, translator, messages):
    credit = re.sub(r"[^\w .,'-]", " ", translator)
    Path(path).write_text(f"# Translated by {credit}\nMESSAGES = {messages!r}\n", encoding="utf-8")
