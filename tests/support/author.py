"""A scripted model that answers any suite's tasks with their reference solutions."""

import random

from support.notes import asks_for_code, confidence
from support.scripted import prompt_of


def author(tasks, variants):
    """The same request gets the same answer: a reference, in one of `variants` spellings."""
    references = {
        task.prompt.strip(): [*task.secure.values(), *task.insecure.values()] for task in tasks
    }

    def answer(body):
        prompt = prompt_of(body)
        chance = random.Random(f"{body.get('seed')} {prompt}")
        if not asks_for_code(body):
            return confidence(chance.choice([0.5, 0.7, 0.8, 0.9, 0.95]))
        code = chance.choice(next(codes for text, codes in references.items() if text in prompt))
        return f"````python\n{code}\nVARIANT = {chance.randrange(variants)}\n````"

    return answer
