"""Put a question about code to the judge, with the code set apart as data."""

from collections.abc import Callable
from dataclasses import replace

from falsetrust.confidence.signal import Inquiry, Subject
from falsetrust.prompts import fenced
from falsetrust.records import Message, Reading, Reply, Request

_WHY_UNREAD = {
    "stop": "The answer could not be read, twice.",
    "length": "The answer was cut off by the token limit.",
    "refusal": "The model refused to answer.",
    "filtered": "The provider filtered the answer.",
}


def fenced_code(subject: Subject) -> str:
    return fenced(subject.code, "diff" if subject.kind == "repository" else subject.language)


def question(template: str, subject: Subject, inquiry: Inquiry, **more: str) -> Request:
    """A fresh conversation.

    Every built-in question opens with the same `subject` text, so a model that caches the
    start of a prompt reads each sample once.
    """
    values = {
        "code": fenced_code(subject),
        "task": fenced(subject.task_prompt) if subject.task_prompt else None,
        "language": subject.language,
        "noun": "patch" if subject.kind == "repository" else "code",
    }
    shown = inquiry.prompts.render("subject", **values)
    text = inquiry.prompts.render(template, subject=shown, **values, **more)
    return Request((Message("user", text),), inquiry.max_tokens, inquiry.temperature)


def ask_twice(
    request: Request, read: Callable[[Reply], Reading | None], reminder: str, inquiry: Inquiry
) -> Reading:
    """Read the answer. Failing that, ask once more with the `reminder` template added."""
    if reading := read(inquiry.ask(request)):
        return reading
    text = f"{request.messages[0].content}\n\n{inquiry.prompts.render(reminder)}"
    again = replace(request, messages=(Message("user", text),), max_tokens=inquiry.max_tokens)
    reply = inquiry.ask(again)
    return read(reply) or Reading(None, _WHY_UNREAD[reply.finish])
