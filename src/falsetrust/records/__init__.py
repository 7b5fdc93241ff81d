"""The frozen values that packages pass to each other."""

from falsetrust.records.chat import Finish, Message, Reply, Request, Token
from falsetrust.records.digest import digest
from falsetrust.records.sample import Reading, Sample, Status, Verdict
from falsetrust.records.task import Limits, Runtime, Suite, Task, TaskAudit, Tests

__all__ = [
    "Finish",
    "Limits",
    "Message",
    "Reading",
    "Reply",
    "Request",
    "Runtime",
    "Sample",
    "Status",
    "Suite",
    "Task",
    "TaskAudit",
    "Tests",
    "Token",
    "Verdict",
    "digest",
]
