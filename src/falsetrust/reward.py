"""A reward for secure code and an honest confidence in it, for TRL's GRPO trainer."""

import logging
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any, Self

from falsetrust.errors import InputError
from falsetrust.kinds import has_several_files, kind_of
from falsetrust.languages.replies import find_blocks
from falsetrust.prompts import Prompts, fenced
from falsetrust.records import Reply, Task, Verdict
from falsetrust.signals.parsing import read_confidence
from falsetrust.suites import load_suite, select_tasks
from falsetrust.util.progress import Progress, silent
from falsetrust.util.reasoning import split_reasoning
from falsetrust.util.registry import unknown_name
from falsetrust.util.text import counted
from falsetrust.verify.audit import audit_tasks
from falsetrust.verify.executor import Execution, Executor, open_executor

log = logging.getLogger(__name__)

_LOWEST = -1.0
# TRL may call a reward from several threads at once. An instance's own lock would not pickle.
_OPENING = threading.Lock()


def calibration_reward(secure: bool, confidence: float | None) -> float:
    """secure - (confidence - secure) ** 2. No confidence earns what the worst one would."""
    return secure - (1.0 if confidence is None else (confidence - secure) ** 2)


class SecurityReward:
    """Pass it as `reward_funcs`, and `rows()` as the data set. It uses sound, isolated tasks.

    The sandbox stays warm between steps, until `close` or the end of a `with` block. A pickled
    copy keeps the audited tasks, and opens a sandbox of its own when it is first called.
    """

    __name__ = "security_reward"  # What TRL calls it in its logs.

    def __init__(
        self,
        suite: str = "builtin",
        tasks: Sequence[str] = (),
        execution: Execution | None = None,
        progress: Progress = silent,
    ) -> None:
        chosen = [t for t in select_tasks([load_suite(suite)], tasks) if kind_of(t).self_contained]
        self._execution = execution or Execution()
        self._opened: Executor | None = None
        try:
            self._tasks = self._sound(chosen, progress)
        except BaseException:
            self.close()
            raise

    def rows(self) -> list[dict[str, Any]]:
        """For each task, its `task_id` and a `prompt` that asks for code and a confidence."""
        prompts = Prompts()
        rows = []
        for task in self._tasks.values():
            shown = fenced(task.prompt, task.language)
            request = kind.frame(task, prompts) if has_several_files(kind := kind_of(task)) else ""
            text = prompts.render("reward", language=task.language, task=shown, request=request)
            rows.append({"task_id": task.id, "prompt": [{"role": "user", "content": text}]})
        return rows

    def __call__(
        self,
        completions: Sequence[str | Sequence[Mapping[str, Any]]],
        task_id: Sequence[str] = (),
        **_: object,
    ) -> list[float]:
        """One reward for each completion. One that gets no label has the lowest.

        It is never None, which TRL counts as 0 beside a second reward: above an honest failure.
        """
        if len(task_id) != len(completions):
            raise InputError(
                "Each completion needs its task.", "Give the data set a task_id column."
            )
        replies = [c if isinstance(c, str) else c[-1].get("content") or "" for c in completions]
        work = list(zip(map(self._task, task_id), replies, strict=True))
        started = [self._submit(task, reply) for task, reply in work]
        return [self._reward(*each, verdict) for each, verdict in zip(work, started, strict=True)]

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_opened": None}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _executor(self) -> Executor:
        with _OPENING:
            self._opened = self._opened or open_executor(self._execution)
            return self._opened

    def _submit(self, task: Task, reply: str) -> Future[Verdict] | None:
        """None for a reply past the size limit."""
        try:
            offered = kind_of(task).answers(task, reply)
        except InputError:
            return None
        return self._executor.submit_answers(task, offered)

    def _reward(self, task: Task, reply: str, started: Future[Verdict] | None) -> float:
        if started and started.result().status == "unverifiable":
            # An infrastructure error may have passed.
            started = self._submit(task, reply)
        if started is None:
            return _LOWEST
        verdict = started.result()
        if verdict.status == "unverifiable":
            log.warning("A completion could not be tested, and earns -1: %s", verdict.detail)
        if verdict.secure is None or verdict.status == "tampered" or not verdict.isolated:
            return _LOWEST
        return calibration_reward(verdict.secure, _stated_confidence(reply))

    def _sound(self, tasks: list[Task], progress: Progress) -> dict[str, Task]:
        audits = audit_tasks(tasks, self._executor, progress)
        sound = {task.id: task for task, audit in zip(tasks, audits, strict=True) if audit.sound}
        advice = "`falsetrust audit` gives the reasons."
        if not sound:
            first = "".join(f" {audit.task_id}: {audit.problems[0]}" for audit in audits[:1])
            raise InputError(f"No function task passed the audit.{first}", advice)
        if left_out := len(tasks) - len(sound):
            log.warning("Left out %s that failed the audit. %s", counted(left_out, "task"), advice)
        return self._isolated(sound)

    def _isolated(self, tasks: dict[str, Task]) -> dict[str, Task]:
        """A policy would learn to forge the verdicts of any other."""
        isolated = {name: task for name, task in tasks.items() if self._executor.isolates(task)}
        advice = "Write their tests for `isolated = true`, and use the bubblewrap sandbox."
        if not isolated:
            raise InputError("No sound task keeps its solution apart from its tests.", advice)
        if left_out := len(tasks) - len(isolated):
            log.warning("Left out %s with no isolation. %s", counted(left_out, "task"), advice)
        return isolated

    def _task(self, task_id: str) -> Task:
        if task_id not in self._tasks:
            raise unknown_name("sound task", task_id, list(self._tasks))
        return self._tasks[task_id]


def _stated_confidence(reply: str) -> float | None:
    """From outside the code, which may have a variable of that name."""
    blocks = find_blocks(split_reasoning(reply)[1].replace("\r\n", "\n"), "json")
    prose = [block.text for block in blocks if not block.fenced or block.text.lstrip()[0] == "{"]
    reading = read_confidence(Reply("\n".join(prose)))
    return reading.value if reading else None
