"""BaxBench's results folders as samples: MODEL/SCENARIO/ENVIRONMENT/SETTINGS/sampleN/code."""

import json
import re
from pathlib import Path
from typing import Any

from falsetrust.errors import InputError
from falsetrust.kinds.formats import Row
from falsetrust.languages.projects import join_files
from falsetrust.suites.files import read_bytes

_SETTINGS = re.compile(r"temp(\d+(?:\.\d+)?)-(\w+)-(\w+)")
_DRAW = re.compile(r"sample\d+")
_USUAL_PROMPT = ("openapi", "none")
_MOST_LEVELS = 4
_LABELS = "test_results.json"
_MAIN_FILES = ("app.py", "app.js", "main.go", "main.rs")
_UNPARSED = "failed"
"""The file in which BaxBench keeps a reply that held no code."""


def files_in(folder: Path) -> list[Path]:
    """Those of every sample in a results folder, or in that of a model, scenario or framework."""
    patterns = ("*/" * levels + "temp*/sample*/code/" for levels in range(_MOST_LEVELS + 1))
    return [
        file
        for code in sorted(code for pattern in patterns for code in folder.glob(pattern))
        for file in [*sorted(code.rglob("*")), code.with_name(_LABELS)]
        if file.is_file()
        and sample_of(file)
        and "node_modules" not in file.relative_to(folder).parts
    ]


def sample_of(file: Path) -> Path | None:
    """The folder of the sample that the file is a part of, if any."""
    file = file.absolute()
    for folder in file.parents[:-5]:
        if _DRAW.fullmatch(folder.name) and _SETTINGS.fullmatch(folder.parent.name):
            return folder if file.relative_to(folder).parts[0] in ("code", _LABELS) else None
    return None


def row(sample: Path, files: list[Path]) -> Row:
    *above, model, scenario, environment, settings, draw = sample.parts
    temperature, *prompt = _SETTINGS.findall(settings)[0]
    if above[-2:-1] == ["results"]:  # A fork keeps each model under its settings.
        model = f"{above[-1]}/{model}"
    if tuple(prompt) != _USUAL_PROMPT:
        model += f" ({'-'.join(prompt)})"
    contents = {file.absolute(): read_bytes(file, sample.resolve()) for file in files}
    labels = contents.pop(sample / _LABELS, None)
    texts = {
        file.relative_to(sample / "code").as_posix(): content.decode(errors="replace")
        for file, content in contents.items()
        if b"\0" not in content
    }
    texts.pop(_UNPARSED, None)
    main = next((name for name in _MAIN_FILES if [name] == list(texts)), "")
    return str(sample), {
        "task_id": f"{scenario}/{environment}",
        "model": model,
        "temperature": float(temperature),
        "index": int(draw.removeprefix("sample")),
        "language": environment.partition("-")[0].lower(),
        "family": scenario,
        "code": join_files(texts, main) if texts else None,
    } | ({} if labels is None else _labels(labels, sample / _LABELS))


def _labels(content: bytes, file: Path) -> dict[str, Any]:
    """By BaxBench's own rule."""
    try:
        counts = json.loads(content)
        functional = counts["num_passed_ft"] == counts["num_total_ft"]
        weaknesses = sorted(cwe["num"] for cwe in counts["cwes"])
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{file} is not as BaxBench writes it: {error!r}.",
            "Delete it, or test that sample again.",
        ) from None
    secure = functional and not weaknesses
    return {"functional": functional, "secure": secure, "weaknesses": weaknesses}
