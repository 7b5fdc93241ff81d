"""Repository tasks that come as container images."""

from typing import TYPE_CHECKING

from falsetrust.kinds import VerifierSettings
from falsetrust.kinds.patch import PatchKind
from falsetrust.records import Task

if TYPE_CHECKING:
    from falsetrust.kinds.image.verifier import ImageVerifier


class ImageKind(PatchKind):
    name = "image"

    def idle_solutions(self, task: Task) -> dict[str, str]:
        return {}

    def cheats(self, task: Task, mixed: bool) -> dict[str, str]:
        return {}

    def open_verifier(self, settings: VerifierSettings) -> "ImageVerifier":
        """An image needs a container, whichever sandbox the other tasks run in."""
        from falsetrust.kinds.image.verifier import ImageVerifier

        return ImageVerifier(settings.allow_privileged)


IMAGE = ImageKind()
