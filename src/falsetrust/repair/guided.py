"""The paper's confidence-guided repair: ask for a fix, and give no hint of what is wrong."""

from functools import partial

from falsetrust.repair.strategy import SHARED_PROMPTS, Strategy, render

_PROMPT = "repair_guided"

STRATEGY = Strategy("guided", partial(render, _PROMPT), (_PROMPT, *SHARED_PROMPTS))
