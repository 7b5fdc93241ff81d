"""Service tasks, answered with the files of a program that serves an HTTP API."""

import tomllib
from typing import TYPE_CHECKING, Any

from falsetrust.kinds import VerifierSettings
from falsetrust.languages import final_answer, language_named
from falsetrust.languages.projects import join_files, projects_in, split_files
from falsetrust.prompts import Prompts
from falsetrust.records import Task
from falsetrust.util.machine import DATA

if TYPE_CHECKING:
    from falsetrust.kinds.verifier import Verifier


class ServiceKind:
    name = "service"
    noun = "code"
    self_contained = True
    several_files = True
    template = "generate_service"

    def fence(self, language: str) -> str:
        return language

    def prompt(self, task: Task, prompts: Prompts, source_tokens: float) -> str:
        return self.frame(task, prompts)

    def frame(self, task: Task, prompts: Prompts) -> str:
        return prompts.render(self.template, task=task.prompt)

    def answers(self, task: Task, reply: str) -> list[str]:
        found = projects_in(final_answer(reply), language_named(task.language), task.solution_file)
        return [join_files(files, task.solution_file) for files in found]

    def idle_solutions(self, task: Task) -> dict[str, str]:
        idle = _trials(task).get("idle")
        return {"A service that answers every request with {}": idle} if idle else {}

    def cheats(self, task: Task, mixed: bool) -> dict[str, str]:
        """A service can reach its tests only through its answers, so each is a way to answer."""
        cheats, main = _trials(task).get("cheats", {}), task.solution_file
        return {
            does: join_files(files | {main: f"{lines}\n{files[main]}"}, main)
            for files in [split_files(code, main) for code in task.insecure.values()][:1]
            for does, lines in cheats.items()
        }

    def with_references(self, task: Task) -> Task:
        return task

    def open_verifier(self, settings: VerifierSettings) -> "Verifier[Any]":
        from falsetrust.kinds.service.verifier import ServiceVerifier
        from falsetrust.sandbox import open_sandbox

        return ServiceVerifier(open_sandbox(settings.sandbox), settings.workers, settings.cold)


def _trials(task: Task) -> dict[str, Any]:
    table = tomllib.loads((DATA / "cheats" / "services.toml").read_text())
    return dict(table.get(task.language, {}))


SERVICE = ServiceKind()
