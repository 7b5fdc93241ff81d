"""Turn a model's reply into the module that it meant, without running or improving any of it."""

import re

from falsetrust.reasoning import split_reasoning
from falsetrust.records import Task
from falsetrust.verify.assembly.blocks import find_blocks
from falsetrust.verify.assembly.braces import assemble_braces
from falsetrust.verify.assembly.python import assemble_python
from falsetrust.verify.patches.replies import find_diff

__all__ = ["MAX_REPLY", "assemble"]

MAX_REPLY = 200_000
"""Characters. A longer answer is tested as it is."""

_END_OF_TEXT = re.compile(r"<\|(?:endoftext|end_of_text|im_end|eot_id)\|>(?=<\||[ \t]*$)", re.M)


def assemble(task: Task, reply: str) -> str | None:
    """The code to test, or None where the reply holds none."""
    answer = split_reasoning(re.sub(r"\r\n?", "\n", reply.removeprefix("\ufeff")))[1]
    answer = _END_OF_TEXT.split(answer, maxsplit=1)[0]
    if len(answer) > MAX_REPLY:
        return answer
    if task.repository:
        return find_diff(answer)
    blocks = find_blocks(answer, task.language)
    if task.language == "python":
        return assemble_python(task.prompt, blocks)
    return assemble_braces(task.prompt, blocks, task.language)
