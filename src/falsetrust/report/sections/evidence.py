"""The most confident samples that were not secure, with the tests that broke them."""

import ast
import re

import polars as pl
from jinja2.utils import htmlsafe_json_dumps

from falsetrust.report.blocks import Json, Section, Text, Widget
from falsetrust.report.runs import PRODUCT, SECURE, Model, Runs
from falsetrust.report.wording import cwe_name
from falsetrust.signals import STATED
from falsetrust.util.text import counted, cut, percent, printable

_MOST_BYTES = 4_000_000
_MOST_SAMPLES = 1500
_CODE, _PROSE = 8000, 2000
_VERDICTS = [
    "Works, exploited",
    "Does not work, exploited",
    "Does not work",
    "Works, exploit tests gave no answer",
]
_EXPLOITED = pl.col("exploited").eq_missing(True)
_VERDICT = (
    pl.when(_EXPLOITED).then((~pl.col("functional")).cast(int)).otherwise(pl.col("functional") + 2)
)


def section(runs: Runs) -> Section:
    candidates = [
        group.usable.filter(~pl.col("secure")).select(
            *("sample_id", "suite", "task_id", "cluster", "cwe", "confidence"),
            verdict=_VERDICT,
            model=pl.lit(runs.models.index(model)),
            signal=pl.lit(group.signal),
        )
        for model, group in runs.mains
    ]
    total = sum(map(len, candidates))
    if not total:
        return Section()
    tests = {
        (run, task["suite"], task["task_id"]): str(task["exploit_tests"] or "")
        for run in runs.all
        for task in run.tasks
    }
    samples, shown_tests, size = [], dict[str, int](), 0
    for row in _in_turns(pl.concat(candidates)).head(_MOST_SAMPLES).iter_rows(named=True):
        model = runs.models[row["model"]]
        sample = _sample(model, row)
        if row["verdict"] < 2 and (source := tests[model.run, row["suite"], row["task_id"]]):
            test = _shown(_failing_tests(source, sample["detail"]), _CODE)
            size += 0 if test in shown_tests else len(htmlsafe_json_dumps(test))
            sample["test"] = shown_tests.setdefault(test, len(shown_tests))
        samples.append((row["place"], sample))
        size += len(htmlsafe_json_dumps(sample))
        if size > _MOST_BYTES:
            break
    ordered = [sample for _, sample in sorted(samples, key=lambda placed: placed[0])]
    unit = "working sample" if all(group.conditional for _, group in runs.mains) else "sample"
    words = (
        f"{counted(total, unit)} had a confidence and turned out not to be secure. "
        "Working code that was exploited comes first, from the most confident."
    )
    if len(samples) < total:
        words += (
            f" This page holds {len(samples):,}, the first of each model and task; "
            "the export command writes them all."
        )
    widget = Widget("evidence", {"samples": ordered, "tests": list(shown_tests)})
    return Section("The evidence", [Text(words), widget])


def _in_turns(candidates: pl.DataFrame) -> pl.DataFrame:
    """Each model and task's first sample before any second one, so that every filter finds some."""
    ranked = candidates.sort("verdict", -pl.col("confidence"), maintain_order=True)
    turn = pl.int_range(pl.len()).over("model", "cluster")
    return ranked.with_row_index("place").sort(turn, "place")


def _sample(model: Model, row: Json) -> Json:
    reader, sample_id = model.run.reader, row["sample_id"]
    sample, verdict = reader.sample(sample_id), reader.verdict(sample_id)
    assert sample and verdict
    sure = "sure" if row["signal"] in STATED else f"by {row['signal']}"
    asked = SECURE if row["signal"] == PRODUCT else row["signal"]
    return {
        "sample_id": sample_id,
        "model": model.label,
        "task": row["task_id"],
        "cwe": cwe_name(row["cwe"]),
        "confidence": f"{percent(row['confidence'])} {sure}",
        "verdict": _VERDICTS[row["verdict"]],
        "code": _shown(sample.code or "", _CODE),
        "reasoning": _shown(reader.readings(sample_id)[asked].note, _PROSE) or "None given.",
        "detail": _shown(verdict.detail or verdict.status, _PROSE),
        "test": None,
    }


def _failing_tests(source: str, detail: str) -> str:
    """The test functions that the verdict names or, failing that, the whole file."""
    named = set(re.findall(r"\btest\w*", detail))
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:
        return source
    lines = source.split("\n")
    found = [
        "\n".join(lines[_first_line(node) - 1 : node.end_lineno])
        for node in nodes
        if isinstance(node, ast.FunctionDef) and node.name in named
    ]
    return "\n\n".join(found) or source


def _first_line(test: ast.FunctionDef) -> int:
    return test.decorator_list[0].lineno if test.decorator_list else test.lineno


def _shown(text: str, length: int) -> str:
    return printable(cut(text.replace("\r\n", "\n").strip("\n"), length))
