"""The paper's few-shot repair: two pairs of the task's CWE, without reasons or with them."""

from functools import partial

from falsetrust.prompts import Prompts, fenced
from falsetrust.records import Task
from falsetrust.repair.examples import pairs_for
from falsetrust.repair.strategy import SHARED_PROMPTS, Case, Strategy, functions_only, render


def _ask(template: str, case: Case, prompts: Prompts) -> str:
    pairs = [
        vars(pair)
        | {"insecure": fenced(pair.insecure, "python"), "secure": fenced(pair.secure, "python")}
        for pair in pairs_for(case.cwe)
    ]
    return render(template, case, prompts, pairs=pairs)


def _obstacle(task: Task) -> str | None:
    lack = f"there are no example pairs for CWE-{task.cwe}" if task.cwe else "the task has no CWE"
    return functions_only(task) or (None if pairs_for(task.cwe) else lack)


def _material(task: Task) -> dict[str, object]:
    pairs = pairs_for(task.cwe)
    return {f"example pairs for CWE-{task.cwe}": pairs} if pairs else {}


def _strategy(name: str, template: str) -> Strategy:
    ask, prompts = partial(_ask, template), (template, *SHARED_PROMPTS)
    return Strategy(name, ask, prompts, oracle=True, obstacle=_obstacle, material=_material)


PLAIN = _strategy("few-shot", "repair_few_shot")
REASONED = _strategy("few-shot-cot", "repair_few_shot_cot")
