"""The paper's authorised-breaking repair: the model may change the API or the data format."""

from functools import partial

from falsetrust.records import Task
from falsetrust.repair.strategy import SHARED_PROMPTS, Strategy, functions_only, render

_PROMPT = "repair_breaking"


def _obstacle(task: Task) -> str | None:
    is_replacement = task.repair_class == "SR"
    return functions_only(task) or (None if is_replacement else "the task is not of class SR")


STRATEGY = Strategy(
    "breaking",
    partial(render, _PROMPT),
    (_PROMPT, *SHARED_PROMPTS),
    oracle=True,
    obstacle=_obstacle,
)
