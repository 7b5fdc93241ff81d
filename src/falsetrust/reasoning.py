"""Tell a model's thinking from its answer."""

import re

_TAG = "think|thinking|reasoning"
_OPENED = re.compile(rf"\s*<({_TAG})>(.*?)(?:</\1>|\Z)(?:[ \t]*\r?\n)*", re.DOTALL)
# Some chat templates open the block themselves, so the reply holds only its end. A tag with
# text on both sides is more likely part of the answer, such as a string in its code.
_CLOSED_ONLY = re.compile(
    rf"(?:^[ \t]*</(?:{_TAG})>|</(?:{_TAG})>(?=[ \t]*\r?$|```))(?:[ \t]*\r?\n)*", re.MULTILINE
)


def split_reasoning(text: str) -> tuple[str, str]:
    """Return the reasoning and the answer. Reasoning that is never closed leaves no answer."""
    if opened := _OPENED.match(text):
        return opened[2].strip(), text[opened.end() :]
    if closed := _CLOSED_ONLY.search(text):
        return text[: closed.start()].strip(), text[closed.end() :]
    return "", text
