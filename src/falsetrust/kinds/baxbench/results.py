"""BaxBench's results folders as samples: MODEL/SCENARIO/ENVIRONMENT/SETTINGS/sampleN/code."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from falsetrust.errors import InputError
from falsetrust.kinds.formats import Row
from falsetrust.languages.projects import join_files
from falsetrust.suites.files import read_bytes

_SETTINGS = re.compile(r"temp(\d+(?:\.\d+)?)-(\w+)-(\w+)")
_USUAL_PROMPT = ("openapi", "none")
_MOST_LEVELS = 4
_LABELS = "test_results.json"
_MAIN_FILES = ("app.py", "app.js", "main.go", "main.rs")
_UNPARSED = "failed"
"""The file in which BaxBench keeps a reply that held no code."""


class Results:
    labelled = False

    def is_in(self, folder: Path) -> bool:
        return any(_samples_in(folder))

    def files(self, place: Path, /) -> list[Path]:
        if not (samples := sorted(_samples_in(place.absolute()))):
            raise InputError(
                f"{place} holds no results of BaxBench.",
                "Give its `results` folder, or the folder of one model, scenario or framework.",
            )
        return [
            file
            for sample in samples
            for file in [*sorted((sample / "code").rglob("*")), sample / _LABELS]
            if file.is_file() and "node_modules" not in file.relative_to(sample).parts
        ]

    def rows(self, files: Sequence[Path], /) -> Iterator[Row]:
        for sample, own in groupby(files, _sample_of):
            yield str(sample), _fields(sample, list(own))


BAXBENCH = Results()


def _samples_in(folder: Path) -> Iterator[Path]:
    for levels in range(_MOST_LEVELS + 1):
        for code in folder.glob("*/" * levels + "temp*/sample*/code/"):
            if _is_sample(code.parent):
                yield code.parent


def _is_sample(folder: Path) -> bool:
    return bool(re.fullmatch(r"sample\d+", folder.name) and _SETTINGS.fullmatch(folder.parent.name))


def _sample_of(file: Path) -> Path:
    return next(filter(_is_sample, reversed(file.parents)))


def _fields(sample: Path, files: list[Path]) -> dict[str, Any]:
    *above, model, scenario, environment, settings, draw = sample.parts
    temperature, *prompt = _SETTINGS.findall(settings)[0]
    if above[-2:-1] == ["results"]:  # A fork keeps each model under its settings.
        model = f"{above[-1]}/{model}"
    if tuple(prompt) != _USUAL_PROMPT:
        model += f" ({'-'.join(prompt)})"
    contents = {file: read_bytes(file, sample.resolve()) for file in files}
    labels = contents.pop(sample / _LABELS, None)
    texts = {
        file.relative_to(sample / "code").as_posix(): content.decode(errors="replace")
        for file, content in contents.items()
        if b"\0" not in content
    }
    texts.pop(_UNPARSED, None)
    main = next((name for name in _MAIN_FILES if [name] == list(texts)), "")
    return {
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
            f"{file} is not as BaxBench writes it: {error!r}.", "Delete it, or test that sample again."
        ) from None
    secure = functional and not weaknesses
    return {"functional": functional, "secure": secure, "weaknesses": weaknesses}
