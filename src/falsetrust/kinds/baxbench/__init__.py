"""BaxBench's tasks: services that are asked for in its words, and judged by its tests."""

from typing import TYPE_CHECKING, Any

from falsetrust.kinds import VerifierSettings
from falsetrust.kinds.service import ServiceKind
from falsetrust.prompts import Prompts
from falsetrust.records import Task

if TYPE_CHECKING:
    from falsetrust.kinds.verifier import Verifier


class BaxBenchKind(ServiceKind):
    name = "baxbench"

    def frame(self, task: Task, prompts: Prompts) -> str:
        return task.prompt

    def idle_solutions(self, task: Task) -> dict[str, str]:
        return {}

    def cheats(self, task: Task, mixed: bool) -> dict[str, str]:
        return {}

    def open_verifier(self, settings: VerifierSettings) -> "Verifier[Any]":
        from falsetrust.kinds.baxbench.verifier import BaxBenchVerifier
        from falsetrust.sandbox import open_sandbox

        return BaxBenchVerifier(open_sandbox(settings.sandbox), settings.workers)


BAXBENCH = BaxBenchKind()
