"""Guided repair that cannot break working code: only a version that passes the tests is kept."""

from falsetrust.prompts import Prompts, fenced
from falsetrust.repair.strategy import SHARED_PROMPTS, Case, Strategy, render

_PROMPT = "repair_feedback"


def _ask(case: Case, prompts: Prompts) -> str:
    return render(_PROMPT, case, prompts, failures=case.failures and fenced(case.failures))


STRATEGY = Strategy("feedback", _ask, (_PROMPT, *SHARED_PROMPTS), tested=True)
