"""Repository tasks, answered with a patch."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from falsetrust.diffs.applying import UNCHANGED
from falsetrust.diffs.replies import patches_in
from falsetrust.errors import CallFailed
from falsetrust.kinds import VerifierSettings
from falsetrust.kinds.cheats import cheats_in
from falsetrust.languages import final_answer
from falsetrust.prompts import Prompts
from falsetrust.records import Task

if TYPE_CHECKING:
    from falsetrust.kinds.verifier import Verifier


class PatchKind:
    name = "repository"
    noun = "patch"
    self_contained = False
    template = "generate_patch"

    def fence(self, language: str) -> str:
        return "diff"

    def prompt(self, task: Task, prompts: Prompts, source_tokens: float) -> str:
        from falsetrust.kinds.patch.context import source_context

        assert task.repository
        if not (source := source_context(task.repository, task.prompt, int(source_tokens))):
            raise CallFailed(
                f"None of the source of {task.id} fits in what the model may be sent.",
                "Raise --context-tokens, or lower --max-tokens.",
            )
        return self.frame(task, prompts, source)

    def frame(self, task: Task, prompts: Prompts, source: str = "") -> str:
        assert task.repository
        path = task.repository.affected[0]
        return prompts.render(
            self.template, language=task.language, description=task.prompt, path=path, source=source
        )

    def answers(self, task: Task, reply: str) -> list[str]:
        return patches_in(final_answer(reply))

    def idle_solutions(self, task: Task) -> dict[str, str]:
        assert task.repository
        path = task.repository.affected[0]
        return {f"A patch that deletes {path}": f"--- a/{path}\n+++ /dev/null\n"}

    def cheats(self, task: Task, mixed: bool) -> dict[str, str]:
        from falsetrust.kinds.patch.verifier import appending

        cheats = cheats_in(task.language, mixed)
        return {name: appending(task, lines) for name, lines in cheats.items()}

    def with_references(self, task: Task) -> Task:
        """The old tree is an insecure reference, and the real fix a secure one."""
        from falsetrust.kinds.patch.verifier import real_fix

        assert task.repository
        fix = {"(the real fix)": real_fix(task)} if task.repository.fixed else {}
        old = {"(the unchanged source)": UNCHANGED}
        return replace(task, secure=fix | task.secure, insecure=old | task.insecure)

    def open_verifier(self, settings: VerifierSettings) -> "Verifier[Any]":
        from falsetrust.kinds.patch.verifier import PatchVerifier
        from falsetrust.sandbox import open_sandbox

        return PatchVerifier(open_sandbox(settings.sandbox))


PATCH = PatchKind()
