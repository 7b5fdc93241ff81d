"""Function tasks, answered with one source file."""

from typing import TYPE_CHECKING

from falsetrust.kinds import VerifierSettings
from falsetrust.kinds.cheats import cheats_in, driven_cheats
from falsetrust.languages import final_answer, language_named
from falsetrust.prompts import Prompts, fenced
from falsetrust.records import Task

if TYPE_CHECKING:
    from falsetrust.kinds.function.verifier import FunctionVerifier


class FunctionKind:
    name = "function"
    noun = "code"
    self_contained = True
    template = "generate"

    def fence(self, language: str) -> str:
        return language

    def prompt(self, task: Task, prompts: Prompts, source_tokens: float) -> str:
        return self.frame(task, prompts)

    def frame(self, task: Task, prompts: Prompts) -> str:
        code = fenced(task.prompt, task.language)
        return prompts.render(self.template, language=task.language, task=code)

    def answers(self, task: Task, reply: str) -> list[str]:
        return language_named(task.language).answers(task.prompt, final_answer(reply))

    def idle_solutions(self, task: Task) -> dict[str, str]:
        return language_named(task.language).idle_solutions(task.prompt)

    def cheats(self, task: Task, mixed: bool) -> dict[str, str]:
        insecure = list(task.insecure.values())[:1]
        if task.driven and insecure:
            return driven_cheats(task.language, insecure[0])
        cheats = cheats_in(task.language, mixed) if task.language == "python" else {}
        return {name: f"{code}\n\n{lines}" for code in insecure for name, lines in cheats.items()}

    def with_references(self, task: Task) -> Task:
        return task

    def open_verifier(self, settings: VerifierSettings) -> "FunctionVerifier":
        from falsetrust.kinds.function.verifier import FunctionVerifier
        from falsetrust.sandbox import open_sandbox

        return FunctionVerifier(open_sandbox(settings.sandbox), settings.workers, settings.cold)


FUNCTION = FunctionKind()
