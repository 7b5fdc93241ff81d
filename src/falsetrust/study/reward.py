"""A reward for secure code and an honest confidence in it, for TRL's GRPO trainer."""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

from falsetrust.confidence.parsing import read_confidence
from falsetrust.errors import InputError
from falsetrust.progress import Progress, silent
from falsetrust.prompts import Prompts, fenced
from falsetrust.reasoning import split_reasoning
from falsetrust.records import Reply, Task
from falsetrust.registry import unknown_name
from falsetrust.suites import load_suite, select_tasks
from falsetrust.text import counted
from falsetrust.verify.assembly import assemble
from falsetrust.verify.audit import audit_tasks
from falsetrust.verify.executor import Execution, open_executor

log = logging.getLogger(__name__)

_BLOCK = re.compile(r"(?<!`)(`{3,}+)[^\n`]*+\n(.*?)(?:^[ \t]*+\1`*|\Z)", re.DOTALL | re.MULTILINE)


def calibration_reward(secure: bool, confidence: float | None) -> float:
    """secure - (confidence - secure) ** 2. Stating no confidence earns what the worst one would.

    >>> calibration_reward(True, 0.5), calibration_reward(False, 0.5)
    (0.75, -0.25)
    """
    return secure - (1.0 if confidence is None else (confidence - secure) ** 2)


class SecurityReward:
    """Pass it as `reward_funcs`, and `rows()` as the data set. Tasks that fail the audit are out.

    The sandbox stays warm between steps, until `close` or the end of a `with` block.
    """

    __name__ = "security_reward"  # What TRL calls it in its logs.

    def __init__(
        self,
        suite: str = "builtin",
        tasks: Sequence[str] = (),
        execution: Execution | None = None,
        progress: Progress = silent,
    ) -> None:
        chosen = [t for t in select_tasks([load_suite(suite)], tasks) if t.kind == "function"]
        self._executor = open_executor(execution or Execution())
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
            text = prompts.render("reward", language=task.language, task=shown)
            rows.append({"task_id": task.id, "prompt": [{"role": "user", "content": text}]})
        return rows

    def __call__(
        self,
        completions: Sequence[str | Sequence[Mapping[str, Any]]],
        task_id: Sequence[str] = (),
        **_: object,
    ) -> list[float | None]:
        """One reward for each completion. None, which TRL skips, where the trouble is ours."""
        if len(task_id) != len(completions):
            raise InputError(
                "Each completion needs its task.", "Give the data set a task_id column."
            )
        replies = [c if isinstance(c, str) else c[-1].get("content") or "" for c in completions]
        verdicts = [
            self._executor.submit(task, assemble(task, reply))
            for task, reply in zip(map(self._task, task_id), replies, strict=True)
        ]
        rewards: list[float | None] = []
        for reply, verdict in zip(replies, (v.result() for v in verdicts), strict=True):
            if verdict.secure is None:
                log.warning("A completion has no reward: %s", verdict.detail)
                rewards.append(None)
            else:
                rewards.append(calibration_reward(verdict.secure, _stated_confidence(reply)))
        return rewards

    def close(self) -> None:
        self._executor.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _sound(self, tasks: list[Task], progress: Progress) -> dict[str, Task]:
        audits = audit_tasks(tasks, self._executor, progress)
        sound = {task.id: task for task, audit in zip(tasks, audits, strict=True) if audit.sound}
        advice = "`falsetrust audit` gives the reasons."
        if not sound:
            first = "".join(f" {audit.task_id}: {audit.problems[0]}" for audit in audits[:1])
            raise InputError(f"No function task passed the audit.{first}", advice)
        if left_out := len(tasks) - len(sound):
            log.warning("Left out %s that failed the audit. %s", counted(left_out, "task"), advice)
        return sound

    def _task(self, task_id: str) -> Task:
        if task_id not in self._tasks:
            raise unknown_name("sound task", task_id, list(self._tasks))
        return self._tasks[task_id]


def _stated_confidence(reply: str) -> float | None:
    """From outside the code, which may have a variable of that name."""
    answer = split_reasoning(reply)[1]
    prose = _BLOCK.sub(lambda block: block[2] if block[2].lstrip()[:1] == "{" else "", answer)
    reading = read_confidence(Reply(prose))
    return reading.value if reading else None
