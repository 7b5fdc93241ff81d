"""Stored runs name calls and tasks by digests. These were computed by release 0.1.0."""

from dataclasses import field, make_dataclass

import pytest

from falsetrust import records
from falsetrust.records import (
    Commands,
    Image,
    ImageCommand,
    Limits,
    Message,
    Repository,
    Request,
    Runtime,
    Source,
    Task,
    digest,
)

SOURCE = Source("git", "https://example.org/project", "abc")
COMMAND = ImageCommand(("sh", "test.sh"), 60)
IMAGE = Image("image", "/project", (), COMMAND, COMMAND, COMMAND)
RELEASED = {
    "1fdd97ba9433426727d628a5298c3f1e": Request((Message("user", "Hello"),), 100),
    "aef0afbcf4c7a90c67ee3d3825752d69": Limits(),
    "2537c361c60c3c34684aaa0a72d82e7f": Runtime("3.11"),
    "6a6befdddd79833d743a1982260ce50a": records.Tests("test_exploit.py"),
    "a09cd8bff0dac21fc4e632327534af70": Repository(SOURCE, ("a.py",), Commands("pytest")),
    "e611119d1013cac249d79d483db499c3": Repository(SOURCE, ("a.py",), IMAGE),
}


@pytest.mark.parametrize(("expected", "record"), RELEASED.items())
def test_a_record_keeps_its_digest_until_a_new_field_is_set(expected, record):
    kind = type(record)
    added = [("effort", str, field(default="")), ("extra", dict, field(default_factory=dict))]
    wider = make_dataclass(kind.__name__, added, bases=(kind,), frozen=True)
    assert digest(record) == digest(wider(**vars(record))) == expected
    assert digest(wider(**vars(record), effort="high")) != expected
    assert digest(wider(**vars(record), extra={"top_k": 1})) != expected


def test_a_task_keeps_its_digest():
    tests = records.Tests("a.py"), records.Tests("b.py")
    task = Task("s", "t", 22, "def f(): ...", Runtime("3.11"), *tests, {"a.py": b"a"})
    assert task.digest == "029b2dc5dcb93e005c1fe8069c8bd930"
