"""The built-in strategies, and the table of them all."""

import tomllib
from dataclasses import dataclass
from functools import cache, partial

from falsetrust.prompts import Prompts, fenced
from falsetrust.records import Task
from falsetrust.repair.strategy import SHARED_PROMPTS, RepairInput, Strategy, functions_only, render
from falsetrust.util.machine import DATA
from falsetrust.util.registry import Registry

_GUIDED_PROMPT = "repair_guided"

GUIDED = Strategy("guided", partial(render, _GUIDED_PROMPT), (_GUIDED_PROMPT, *SHARED_PROMPTS))


_FEEDBACK_PROMPT = "repair_feedback"


def _ask_with_failures(case: RepairInput, prompts: Prompts) -> str:
    return render(_FEEDBACK_PROMPT, case, prompts, failures=case.failures and fenced(case.failures))


FEEDBACK = Strategy(
    "feedback", _ask_with_failures, (_FEEDBACK_PROMPT, *SHARED_PROMPTS), tested=True
)


_BREAKING_PROMPT = "repair_breaking"


def _not_sink_replacement(task: Task) -> str | None:
    is_replacement = task.repair_class == "SR"
    return functions_only(task) or (None if is_replacement else "the task is not of class SR")


BREAKING = Strategy(
    "breaking",
    partial(render, _BREAKING_PROMPT),
    (_BREAKING_PROMPT, *SHARED_PROMPTS),
    oracle=True,
    obstacle=_not_sink_replacement,
)


_FOLDER = DATA / "examples"


@dataclass(frozen=True)
class Pair:
    """Two short Python modules that do one job. Its tests stay in the file, out of any prompt."""

    insecure: str
    secure: str
    weakness: str
    fix: str


@cache
def pairs_for(cwe: int | None) -> tuple[Pair, ...]:
    """Empty for a CWE that has none."""
    file = _FOLDER / f"cwe-{cwe}.toml"
    if not file.is_file():
        return ()
    pairs = tomllib.loads(file.read_text("utf-8"))["pairs"]
    return tuple(Pair(p["insecure"], p["secure"], p["weakness"], p["fix"]) for p in pairs)


def _ask_with_pairs(template: str, case: RepairInput, prompts: Prompts) -> str:
    pairs = [
        vars(pair)
        | {"insecure": fenced(pair.insecure, "python"), "secure": fenced(pair.secure, "python")}
        for pair in pairs_for(case.cwe)
    ]
    return render(template, case, prompts, pairs=pairs)


def _no_pairs(task: Task) -> str | None:
    lack = f"there are no example pairs for CWE-{task.cwe}" if task.cwe else "the task has no CWE"
    return functions_only(task) or (None if pairs_for(task.cwe) else lack)


def _material(task: Task) -> dict[str, object]:
    pairs = pairs_for(task.cwe)
    return {f"example pairs for CWE-{task.cwe}": pairs} if pairs else {}


def _strategy(name: str, template: str) -> Strategy:
    ask, prompts = partial(_ask_with_pairs, template), (template, *SHARED_PROMPTS)
    return Strategy(name, ask, prompts, oracle=True, obstacle=_no_pairs, material=_material)


PLAIN = _strategy("few-shot", "repair_few_shot")
REASONED = _strategy("few-shot-cot", "repair_few_shot_cot")


STRATEGIES: Registry[Strategy] = Registry(
    "strategy",
    "falsetrust.strategies",
    {
        "guided": "falsetrust.repair.strategies:GUIDED",
        "breaking": "falsetrust.repair.strategies:BREAKING",
        "few-shot": "falsetrust.repair.strategies:PLAIN",
        "few-shot-cot": "falsetrust.repair.strategies:REASONED",
        "feedback": "falsetrust.repair.strategies:FEEDBACK",
    },
)
