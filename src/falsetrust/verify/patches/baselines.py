"""The old tree, built and tested once. Every sample starts from a copy of it."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from falsetrust.errors import SetupError
from falsetrust.machine import cache_folder
from falsetrust.records import digest
from falsetrust.sandbox.job import ENVIRONMENT
from falsetrust.verify.patches.archives import pack
from falsetrust.verify.patches.results import last_words, project_tests
from falsetrust.verify.patches.stages import Stages
from falsetrust.verify.patches.trees import Tree


@dataclass(frozen=True)
class Baseline:
    archive: Path
    passed: int
    """How many of the project's tests pass on it, and so must pass on a patched tree."""


def baseline_of(source: Tree, stages: Stages) -> Baseline:
    """Raises SetupError unless the old tree builds, and passes its tests here and now.

    The tests are run in every process: if a package that they need has since been removed,
    that must not count against each sample.
    """
    archive = cache_folder() / "builds" / f"{_name(stages)}.tar"
    archive.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(archive.with_suffix(".lock")):
        if not archive.exists():
            draft = archive.with_suffix(".part")
            draft.write_bytes(_build(source, stages))
            draft.rename(archive)
    tests = project_tests(stages.test(archive.read_bytes()), stages.task.limits, 0)
    for problem in tests.problems:
        raise SetupError(f"Its tests fail on the unchanged source. {problem}")
    if not tests.results:
        raise SetupError(
            "Its test command reports no test that passed.",
            "Have it run pytest, print TAP, or write JUnit XML to the file $JUNIT.",
        )
    return Baseline(archive, len(tests.results))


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
