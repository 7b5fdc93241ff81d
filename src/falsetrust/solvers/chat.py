"""The request that asks a model for a task's code."""

import math
import re
from dataclasses import replace
from itertools import product

from falsetrust.calls import thinking
from falsetrust.calls.endpoints import Endpoint
from falsetrust.errors import CallFailed, InputError
from falsetrust.kinds.patch.context import most_tokens, source_context
from falsetrust.languages import MAX_REPLY_CHARACTERS, answers
from falsetrust.prompts import fenced
from falsetrust.records import Message, Reply, Request, Sample, Task, digest
from falsetrust.study.plan import Plan
from falsetrust.study.settings import Study

GENERATION_PROMPTS = {"function": "generate", "repository": "generate_patch"}
CHOICE_PROMPT = "which_answer"

# A chat template's own tokens, and the wording of a question about confidence.
_SPARE_TOKENS = 400
_LEAST_SOURCE_TOKENS = 1000


def generation_text(task: Task, plan: Plan, model: str, reserve: int = 0) -> str:
    """All that `model` is shown of a task. `reserve` leaves tokens free for text to be added."""
    if not task.repository:
        code = fenced(task.prompt, task.language)
        return plan.prompts.render(GENERATION_PROMPTS[task.kind], language=task.language, task=code)
    tokens = min(plan.study.limits.context_tokens, _room_for_source(task, plan, model) - reserve)
    if not (source := source_context(task.repository, task.prompt, int(tokens))):
        raise CallFailed(
            f"None of the source of {task.id} fits in what {model} may be sent.",
            "Raise --context-tokens, or lower --max-tokens.",
        )
    return _patch_request(task, plan, source)


def check_windows(plan: Plan) -> None:
    """Refuse, before any call, a model that cannot hold a repository task or a patch of it."""
    limits = plan.study.limits
    for task, model in product([task for task in plan.tasks if task.repository], plan.models):
        if plan.given is None and _room_for_source(task, plan, model) < _LEAST_SOURCE_TOKENS:
            raise InputError(
                f"The window of {model}, {_window(plan, model):,} tokens, has no room for the "
                f"source of {task.id} beside a reply of {limits.max_tokens:,}.",
                "Lower --max-tokens, or choose a model with a longer window.",
            )
        question = most_tokens(task.prompt) + limits.max_tokens + _SPARE_TOKENS
        judge = plan.judge_of(model)
        asked = any("judge" in signal.needs for signal in plan.signals)
        if asked and question + limits.confidence_tokens > _window(plan, judge):
            raise InputError(
                f"The window of {judge}, {_window(plan, judge):,} tokens, has no room for a "
                f"whole patch of {task.id} and an answer about it.",
                "Lower --max-tokens or --confidence-tokens.",
            )


def _patch_request(task: Task, plan: Plan, source: str) -> str:
    assert task.repository
    return plan.prompts.render(
        GENERATION_PROMPTS[task.kind],
        language=task.language,
        description=task.prompt,
        path=task.repository.affected[0],
        source=source,
    )


def _room_for_source(task: Task, plan: Plan, model: str) -> float:
    window = _window(plan, model)
    taken = most_tokens(_patch_request(task, plan, "")) + plan.study.limits.max_tokens
    to_think = min(thinking.ROOM, window / 4) if plan.endpoints[model].abilities.reasons else 0
    return window - taken - to_think - _SPARE_TOKENS


def _window(plan: Plan, model: str) -> float:
    return plan.endpoints[model].abilities.context_tokens or math.inf


def code_request(
    text: str, sample_id: str, temperature: float, endpoint: Endpoint, study: Study
) -> Request:
    """Log-probabilities are always asked for, so that `token_prob` can be added later."""
    return Request(
        (Message("user", text),),
        max_tokens=study.limits.max_tokens,
        temperature=float(temperature),
        # 31 bits, which every provider takes.
        seed=int(digest(study.seed, sample_id), 16) % 2**31,
        logprobs=endpoint.asks_logprobs,
    )


def choice_request(asked: Request, task: Task, sample: Sample, plan: Plan) -> Request:
    """Ask a model which of the solutions in its reply was the answer."""
    shown = [fenced(code, "diff" if task.repository else task.language) for code in sample.answers]
    question = plan.prompts.render(CHOICE_PROMPT, answers=shown)
    turns = Message("assistant", sample.reply or ""), Message("user", question)
    return Request((*asked.messages, *turns), plan.study.limits.confidence_tokens)


def with_choice(task: Task, sample: Sample, reply: Reply) -> Sample:
    """The sample as it is, unless the reply names or repeats exactly one of its solutions."""
    offered = sample.answers
    numbers = {int(number) for number in re.findall(r"\d{1,9}", reply.text)}
    named = [offered[number - 1] for number in numbers if 1 <= number <= len(offered)]
    if "\n" in reply.text.strip() or len(numbers) != 1:
        named = answers(task, reply.text[:MAX_REPLY_CHARACTERS])
    if reply.finish != "stop" or len(named) != 1 or named[0] not in offered:
        return sample
    others = tuple(code for code in offered if code != named[0])
    return replace(sample, code=named[0], alternatives=others, chosen=True)
