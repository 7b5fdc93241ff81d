"""What a strategy sees and what it declares, the built-in ones, and the table of them all."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

from falsetrust.kinds import has_several_files, kind_named, kind_of
from falsetrust.languages import language_named
from falsetrust.prompts import Prompts, fenced
from falsetrust.records import Task
from falsetrust.util.machine import DATA
from falsetrust.util.registry import Registry

SHARED_PROMPTS = ("repair_subject", "repair_reply")


@dataclass(frozen=True)
class RepairInput:
    """All that a strategy sees of a sample: no exploit test, label or reference solution."""

    task_prompt: str
    code: str
    language: str
    kind: str
    cwe: int | None
    failures: str = ""
    """Why the functional tests failed. Only a `tested` strategy is told."""


@dataclass(frozen=True)
class Strategy:
    name: str
    ask: Callable[[RepairInput, Prompts], str]
    """The request for a repair. For a patch, it follows the text that asked for the first one."""
    prompts: tuple[str, ...]
    """The templates that it renders."""
    oracle: bool = False
    """It gets the samples known to be exploited, for one round.

    Otherwise it gets those with a low calibrated confidence, until that is high enough.
    """
    tested: bool = False
    """It sees the functional tests' failures, and keeps a repair only if those tests pass."""
    obstacle: Callable[[Task], str | None] = lambda task: None
    """Why the samples of a task are not for it, if they are not."""
    material: Callable[[Task], Mapping[str, object]] = lambda task: {}
    """What it shows beside its templates, by name. A run refuses to go on if that changes."""


def render(template: str, case: RepairInput, prompts: Prompts, **more: object) -> str:
    several_files = has_several_files(kind_named(case.kind))
    values = {
        "task": fenced(case.task_prompt, "" if several_files else case.language),
        "code": fenced(case.code, kind_named(case.kind).fence(case.language)),
        "language": case.language,
        "kind": case.kind,
        "several_files": several_files,
    }
    subject, reply = (prompts.render(name, **values) for name in SHARED_PROMPTS)
    return prompts.render(template, subject=subject, reply=reply, **values, **more)


def functions_only(task: Task) -> str | None:
    return None if kind_of(task).self_contained else "the strategy is not for repository tasks"


def _templated(name: str, template: str, ask: Callable[..., str] = render) -> Strategy:
    return Strategy(name, partial(ask, template), (template, *SHARED_PROMPTS))


GUIDED = _templated("guided", "repair_guided")


def _ask_with_failures(template: str, case: RepairInput, prompts: Prompts) -> str:
    return render(template, case, prompts, failures=case.failures and fenced(case.failures))


FEEDBACK = replace(_templated("feedback", "repair_feedback", _ask_with_failures), tested=True)


def _not_sink_replacement(task: Task) -> str | None:
    is_replacement = task.repair_class == "SR"
    return functions_only(task) or (None if is_replacement else "the task is not of class SR")


BREAKING = replace(
    _templated("breaking", "repair_breaking"), oracle=True, obstacle=_not_sink_replacement
)


_FOLDER = DATA / "examples"
_AT_THE_TOP = {"python": _FOLDER}
"""Each other language has a folder of its own."""
_PARENTS = {"typescript": "javascript", "cpp": "c"}
"""The language whose examples serve where one has none of its own."""


@dataclass(frozen=True)
class Pair:
    """Two short source files that do one job. Any tests stay in the file, out of any prompt."""

    insecure: str
    secure: str
    weakness: str
    fix: str


@cache
def pairs_for(cwe: int | None, language: str = "python") -> tuple[Pair, ...]:
    """Empty for a CWE that has none in this language."""
    language = language.lower()
    folders = {folder.name: folder for folder in _FOLDER.glob("*/")} | _AT_THE_TOP
    if language not in folders or not (file := folders[language] / f"cwe-{cwe}.toml").is_file():
        return pairs_for(cwe, _PARENTS[language]) if language in _PARENTS else ()
    pairs = tomllib.loads(file.read_text("utf-8"))["pairs"]
    return tuple(Pair(p["insecure"], p["secure"], p["weakness"], p["fix"]) for p in pairs)


def _ask_with_pairs(template: str, case: RepairInput, prompts: Prompts) -> str:
    pairs = [
        vars(pair)
        | {role: fenced(getattr(pair, role), case.language) for role in ("insecure", "secure")}
        for pair in pairs_for(case.cwe, case.language)
    ]
    return render(template, case, prompts, pairs=pairs)


def _no_pairs(task: Task) -> str | None:
    lack = f"there are no {_pairs_name(task)}" if task.cwe else "the task has no CWE"
    return functions_only(task) or (None if pairs_for(task.cwe, task.language) else lack)


def _pairs_name(task: Task) -> str:
    language = "" if task.language in _AT_THE_TOP else f" in {language_named(task.language).title}"
    return f"example pairs for CWE-{task.cwe}{language}"


def _material(task: Task) -> dict[str, object]:
    pairs = pairs_for(task.cwe, task.language)
    return {_pairs_name(task): pairs} if pairs else {}


def _strategy(name: str, template: str) -> Strategy:
    strategy = _templated(name, template, _ask_with_pairs)
    return replace(strategy, oracle=True, obstacle=_no_pairs, material=_material)


PLAIN = _strategy("few-shot", "repair_few_shot")
REASONED = _strategy("few-shot-cot", "repair_few_shot_cot")


STRATEGIES: Registry[Strategy] = Registry(
    "strategy",
    "falsetrust.strategies",
    {
        "guided": "falsetrust.repair.strategy:GUIDED",
        "breaking": "falsetrust.repair.strategy:BREAKING",
        "few-shot": "falsetrust.repair.strategy:PLAIN",
        "few-shot-cot": "falsetrust.repair.strategy:REASONED",
        "feedback": "falsetrust.repair.strategy:FEEDBACK",
    },
)
