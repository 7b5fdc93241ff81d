"""The old tree, built and tested once. Every sample starts from a copy of it."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from threading import get_ident

from filelock import FileLock

from falsetrust.errors import SetupError
from falsetrust.machine import cache_folder
from falsetrust.records import digest
from falsetrust.sandbox.job import ENVIRONMENT
from falsetrust.verify.integrity import Watch
from falsetrust.verify.patches.archives import pack
from falsetrust.verify.patches.results import last_words, project_tests
from falsetrust.verify.patches.stages import Stages
from falsetrust.verify.patches.trees import Tree


class Baseline:
    """Raises SetupError unless the old tree builds, and passes its tests here and now.

    The tests are run in every process: if a package that they need has since been removed,
    that must not count against each sample.
    """

    def __init__(self, source: Tree, stages: Stages, watches: Sequence[Watch]) -> None:
        self._source, self._stages, self._watches = source, stages, watches
        self._archive = cache_folder() / "builds" / f"{_name(stages)}.tar"
        self.passed = _passed(self.tree(), stages)
        """How many of the project's tests pass on it, and so must pass on a patched tree."""

    def tree(self) -> bytes:
        """Built again if the cache has lost it."""
        with suppress(FileNotFoundError):
            return self._archive.read_bytes()
        with FileLock(self._archive.with_suffix(".lock")):
            with suppress(FileNotFoundError):
                return self._archive.read_bytes()
            built = _build(self._source, self._stages)
            # What was built while its tools went missing may lack a part.
            if not any(watch.changed() for watch in self._watches):
                with suppress(FileNotFoundError):
                    draft = self._archive.with_suffix(f".{os.getpid()}-{get_ident()}.part")
                    draft.write_bytes(built)
                    draft.rename(self._archive)
            return built


def _passed(tree: bytes, stages: Stages) -> int:
    tests = project_tests(stages.test(tree), stages.task.limits, 0)
    for problem in tests.problems:
        raise SetupError(f"Its tests fail on the unchanged source. {problem}")
    if not tests.results:
        raise SetupError(
            "Its test command reports no test that passed.",
            "Have it run pytest, print TAP, or write JUnit XML to the file $JUNIT.",
        )
    return len(tests.results)


def _build(source: Tree, stages: Stages) -> bytes:
    built = stages.build(pack(source, source.executable), {}, set())
    if built.exit_code or built.exceeded:
        cause = f"It passed its {built.exceeded} limit." if built.exceeded else last_words(built)
        raise SetupError(f"Its unchanged source does not build. {cause}")
    return built.stdout


def _name(stages: Stages) -> str:
    """It changes with the task, and when a compiler or another of its programs is replaced."""
    task = stages.task
    found = [shutil.which(name, path=ENVIRONMENT["PATH"]) for name in task.runtime.programs]
    ages = [os.stat(program).st_mtime for program in found if program]
    return digest(task.digest, stages.environment.folder.name, ages)
