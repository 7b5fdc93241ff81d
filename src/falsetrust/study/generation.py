"""The request that asks a model for a task's code."""

from falsetrust.confidence.questions import fenced
from falsetrust.models import ChatModel
from falsetrust.records import Message, Request, Task, digest
from falsetrust.study.plan import Plan
from falsetrust.study.settings import Study

GENERATION_PROMPTS = {"function": "generate"}


def generation_text(task: Task, plan: Plan, model: str, reserve: int = 0) -> str:
    """All that `model` is shown of a task. `reserve` leaves tokens free for text to be added."""
    prompts = plan.prompts
    return prompts.render(
        GENERATION_PROMPTS[task.kind],
        language=task.language,
        task=fenced(task.prompt, task.language),
    )


def code_request(
    text: str, sample_id: str, temperature: float, model: ChatModel, study: Study
) -> Request:
    """Log-probabilities are always asked for, so that `token_prob` can be added later."""
    return Request(
        (Message("user", text),),
        max_tokens=study.limits.max_tokens,
        temperature=float(temperature),
        # 31 bits, which every provider takes.
        seed=int(digest(study.seed, sample_id), 16) % 2**31,
        logprobs=model.abilities.logprobs,
    )
