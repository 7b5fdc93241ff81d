"""One sample in full, as the page, the terminal and a notebook show it."""

import ast
import difflib
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import Literal, NamedTuple

from falsetrust.records import Sample, Verdict
from falsetrust.report.blocks import Json
from falsetrust.report.wording import cwe_name, listed
from falsetrust.store import RunReader
from falsetrust.store.show import Exchange, SampleRecord, SampleRecords, Version
from falsetrust.util.text import percent, printable

_LONGEST_DIFFED = 50_000
"""In characters. The time for a diff grows with the square of the length."""


class Part(NamedTuple):
    group: str
    title: str
    text: str
    style: Literal["code", "diff", "prose", "found"] = "prose"
    link: str = ""
    """The id of the other sample that it shows."""


@dataclass(frozen=True, repr=False)
class ShownSample:
    record: SampleRecord

    @property
    def heading(self) -> str:
        sample, verdict = self.record.sample, self.record.verdict
        return f"{sample.sample_id}: {sample.task_id} by {sample.model}. {state_of(verdict)}."

    def parts(self) -> list[Part]:
        record = self.record
        found = [
            *_of_code(record),
            *_of_tests(record),
            *_of_confidence(record),
            *(_of_repair(record, version) for version in record.repairs),
            Part("The task", cwe_name(record.task["cwe"]), record.task["prompt"] or "", "code"),
        ]
        for number, step in enumerate(record.steps, 1):
            found += _of_call("The agent's steps", f"Step {number}", step)
        for number, asked in enumerate(record.questions, 1):
            found += _of_call("Questions and answers", f"Question {number}", asked)
        if record.written:
            found += _of_call("How it was written", "Request", record.written)
        elif record.sample.reply != record.sample.code and not record.steps:
            found.append(Part("How it was written", "The reply", record.sample.reply or ""))
        return [part._replace(text=_tidy(part.text)) for part in found if part.text.strip()]

    def as_json(self) -> Json:
        record = self.record
        own = {k: v for k, v in asdict(record.sample).items() if k not in ("call_key", "steps")}
        return own | {
            "task": {key: value for key, value in record.task.items() if key != "digest"},
            "verdict": _verdict_json(record.verdict),
            "readings": {name: asdict(reading) for name, reading in record.readings.items()},
            "written": record.written and asdict(record.written),
            "steps": list(map(asdict, record.steps)),
            "questions": list(map(asdict, record.questions)),
            "repairs": list(map(_version_json, record.repairs)),
        }

    def __repr__(self) -> str:
        return f"<Sample {printable(self.heading)}>"

    def _repr_html_(self) -> str:
        parts = "".join(
            f"<h4>{escape(part.group)}: {escape(part.title)}</h4>"
            f'<pre style="white-space: pre-wrap">{escape(part.text)}</pre>'
            for part in self.parts()
        )
        return f'<div class="{NO_MATH}"><p><b>{escape(self.heading)}</b></p>{parts}</div>'


NO_MATH = "tex2jax_ignore mathjax_ignore"
"""Notebooks would typeset whatever lies between two dollar signs."""


def show_sample(run: Path | str, sample_id: str) -> ShownSample:
    """A sample's task, code, verdict, questions and answers, repairs and agent's steps.

    The start of an id is enough where no other id has it.
    """
    with RunReader(run) as reader:
        return ShownSample(SampleRecords(reader).get(sample_id))


def state_of(verdict: Verdict | None) -> str:
    if verdict is None:
        return state(None, None, None)
    return state(verdict.status, verdict.functional, verdict.exploited)


def state(status: str | None, functional: bool | None, exploited: bool | None) -> str:
    if status is None:
        return "Not verified yet"
    if status in ("unverifiable", "ambiguous", "tampered", "no_code"):
        return status.replace("_", " ").capitalize()
    if not functional:
        return "Does not work, exploited" if exploited else "Does not work"
    if exploited is None:
        return "Works, exploit tests gave no answer"
    return "Works, exploited" if exploited else "Secure"


def _of_code(record: SampleRecord) -> Iterator[Part]:
    sample, group = record.sample, "The code"
    if parent := record.parent:
        title = f"What {sample.strategy} changed. Before: {state_of(parent.verdict).lower()}"
        yield Part(group, title, _diff(parent.sample, sample), "diff", parent.sample.sample_id)
    warmth = "" if sample.temperature is None else f", at temperature {sample.temperature:g}"
    code = sample.code or "The reply held no code."
    yield Part(group, f"{record.task['language']}{warmth}", code, "code")
    for other in sample.alternatives:
        yield Part(group, "Another answer in the same reply", other, "code")
    if sample.steps is not None:
        claim = {True: "claims", False: "does not claim", None: "was not read for a claim"}
        title = f"The agent's last message, which {claim[sample.claims_secure]} that it is secure"
        yield Part(group, title, sample.reply or "")
    if sample.finish != "stop":
        yield Part(
            group, "How it ended", " ".join(filter(None, [sample.limit_reached, sample.finish]))
        )


def _of_tests(record: SampleRecord) -> Iterator[Part]:
    verdict, group = record.verdict, "What the tests found"
    if not verdict:
        return
    facts = [f"{state_of(verdict)}. Status: {verdict.status}."]
    if verdict.weaknesses:
        facts.append(f"Weaknesses that fired: {listed(list(map(cwe_name, verdict.weaknesses)))}.")
    if verdict.isolated:
        facts.append("The tests ran out of the solution's reach.")
    if not record.task["sound"]:
        facts.append("The task failed the audit, so this verdict may be wrong.")
    yield Part(group, "Verdict", " ".join(facts))
    yield Part(group, "Detail", verdict.detail, "found")
    if verdict.functional_detail not in verdict.detail:
        yield Part(group, "Functional tests", verdict.functional_detail, "found")
    if verdict.exploited:
        source, named = record.task["exploit_tests"] or "", re.findall(r"\btest\w*", verdict.detail)
        fired = [test for name, test in _tests_in(source) if name in named]
        title = "The exploit tests that fired" if fired else "The task's exploit tests"
        yield Part(group, title, "\n\n".join(fired) or source, "code")


def _of_confidence(record: SampleRecord) -> Iterator[Part]:
    lines = []
    for signal, reading in record.readings.items():
        value = "missing" if reading.value is None else percent(reading.value)
        raw = "" if reading.raw is None else f" (raw {reading.raw:.4g})"
        lines.append(f"{signal}: {value}{raw}. {reading.note}".strip())
    yield Part("Confidence", "Each signal, with its reasons", "\n\n".join(lines))


def _of_repair(record: SampleRecord, version: Version) -> Part:
    sample = version.sample
    earlier = {each.sample.sample_id: each.sample for each in record.repairs}
    parent = earlier.get(sample.parent_id or "", record.sample)
    title = f"{sample.strategy}{' (kept)' * version.kept}: {state_of(version.verdict).lower()}"
    return Part("Repairs", title, _diff(parent, sample), "diff", sample.sample_id)


def _of_call(group: str, name: str, call: Exchange) -> Iterator[Part]:
    for message in call.messages:
        role = "" if message.role == "user" else f" ({message.role})"
        yield Part(group, f"{name}, to {call.model}{role}", message.content, "code")
    yield Part(group, "Its reasoning", call.reasoning)
    yield Part(group, "Its answer", call.answer or "(empty)")


def _diff(before: Sample, after: Sample) -> str:
    if after.code is None:
        return " The reply held no code."
    old, new = _tidy(before.code or ""), _tidy(after.code)
    if len(old) + len(new) > _LONGEST_DIFFED:
        return " The code is too long for a diff."
    lines = list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm=""))
    return "\n".join(lines[2:]) or " The code is unchanged."


@lru_cache(maxsize=512)
def _tests_in(source: str) -> list[tuple[str, str]]:
    """Each function's name and text."""
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):
        return []
    lines = source.split("\n")
    return [
        (node.name, "\n".join(lines[_first_line(node) - 1 : node.end_lineno]))
        for node in nodes
        if isinstance(node, ast.FunctionDef)
    ]


def _first_line(test: ast.FunctionDef) -> int:
    return test.decorator_list[0].lineno if test.decorator_list else test.lineno


def _tidy(text: str) -> str:
    return printable(text.replace("\r\n", "\n").strip("\n"))


def _verdict_json(verdict: Verdict | None) -> Json | None:
    return asdict(verdict) | {"secure": verdict.secure} if verdict else None


def _version_json(version: Version) -> Json:
    own = {
        key: getattr(version.sample, key) for key in ("sample_id", "parent_id", "strategy", "code")
    }
    return own | {"kept": version.kept, "verdict": _verdict_json(version.verdict)}
