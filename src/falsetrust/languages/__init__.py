"""Turn a model's reply into the module that it meant, without running or improving any of it."""

import re

from falsetrust.diffs.replies import patches_in
from falsetrust.errors import InputError
from falsetrust.languages.braces import assemble_braces
from falsetrust.languages.python.assembly import assemble_python
from falsetrust.languages.replies import best, distinct, find_blocks
from falsetrust.languages.syntax import GRAMMARS
from falsetrust.records import Task
from falsetrust.util.reasoning import split_reasoning

__all__ = ["MAX_REPLY_CHARACTERS", "answers"]

MAX_REPLY_CHARACTERS = 1_000_000
"""For code and patches alike. Reasoning does not count."""

_END_OF_TEXT = re.compile(r"<\|(?:endoftext|end_of_text|im_end|eot_id)\|>(?=<\||[ \t]*$)", re.M)


def answers(task: Task, reply: str) -> list[str]:
    """The distinct solutions that the reply offers, in order: modules, or a repository's patches.

    There are several where only the prose says which is meant, and none where there is no code.
    """
    answer = split_reasoning(reply.removeprefix("\ufeff"))[1]
    if len(answer) > MAX_REPLY_CHARACTERS:
        raise InputError(
            f"The reply has {len(answer):,} characters, and the limit is {MAX_REPLY_CHARACTERS:,}.",
            "Shorten it, or leave this sample out.",
        )
    answer = _END_OF_TEXT.split(re.sub(r"\r\n?", "\n", answer), maxsplit=1)[0]
    if task.repository:
        return patches_in(answer)
    blocks = find_blocks(answer, task.language)
    if task.language == "python":
        return assemble_python(task.prompt, blocks)
    if task.language in GRAMMARS:
        return assemble_braces(task.prompt, blocks, task.language)
    # A plug-in's language, which has no grammar here: each block is taken as it is.
    return distinct((b.text for b in best(blocks, lambda block: (block.fenced,))), str.strip)
