"""The frozen values that packages pass to each other."""

from falsetrust.records.chat import Finish, Message, Reply, Request, Token
from falsetrust.records.digest import digest
from falsetrust.records.sample import UNLABELLED, Missing, Reading, Sample, Status, Verdict
from falsetrust.records.task import (
    Commands,
    Image,
    ImageCommand,
    Limits,
    Repository,
    Runtime,
    Source,
    Suite,
    Task,
    TaskAudit,
    Tests,
)

__all__ = [
    "UNLABELLED",
    "Commands",
    "Finish",
    "Image",
    "ImageCommand",
    "Limits",
    "Message",
    "Missing",
    "Reading",
    "Reply",
    "Repository",
    "Request",
    "Runtime",
    "Sample",
    "Source",
    "Status",
    "Suite",
    "Task",
    "TaskAudit",
    "Tests",
    "Token",
    "Verdict",
    "digest",
]
