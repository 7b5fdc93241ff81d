"""Verify services. They are tested as isolated functions are, but reached over HTTP."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from falsetrust.errors import SetupError
from falsetrust.kinds.function.layout import opening_imports
from falsetrust.kinds.function.runner import HarnessRequest
from falsetrust.kinds.function.verifier import FunctionVerifier, PreparedTask
from falsetrust.languages.projects import split_files
from falsetrust.records import Task
from falsetrust.sandbox import Sandbox
from falsetrust.util.cache import Watch

_WAITS = 4
"""The task's time limit holds this many of the longest wait for one answer."""


class ServiceVerifier(FunctionVerifier):
    def __init__(self, sandbox: Sandbox, workers: int, cold: bool) -> None:
        super().__init__(sandbox, workers, cold)
        self._forks = not cold

    def set_up(self, task: Task, watches: list[Watch]) -> PreparedTask:
        # A module that a function's prompt imports is shown to its solution. This one is prose.
        prepared = super().set_up(replace(task, prompt=""), watches)
        # A package that does not load on this machine must not pass for a sample's crash.
        for code in [*task.secure.values(), *task.insecure.values()][:1]:
            started = self._confirmed(self.request(prepared, code, {"functional": sys.maxsize}))
            for rejection in started.all("rejected"):
                raise SetupError(
                    f"The task's own reference does not start here: {rejection['message']}"
                )
        return prepared

    def request(
        self, prepared: PreparedTask, code: str, skips: Mapping[str, int]
    ) -> HarnessRequest:
        task, given = prepared.task, prepared.layout.files
        assert task.service
        written = _beside(split_files(code, task.solution_file), given)
        preload = _preloadable(task, written) if self._forks else []
        settings = {"warm": bool(preload), "patience": task.limits.seconds / _WAITS}
        usual = super().request(prepared, code, skips)
        fields = {
            **usual.fields,
            "job": "serve",
            "service": vars(task.service) | settings,
            "solution": "solution",
            "importable": False,
            "preload": [["_harness.service"], preload],
        }
        files = {path: text.encode(errors="surrogatepass") for path, text in written.items()}
        wanted = ["_harness.service", *preload]
        return replace(usual, files={**files, **given}, fields=fields, preload=wanted, series="")


def _beside(written: Mapping[str, str], given: Collection[str]) -> dict[str, str]:
    """Less any file that would take the place of one of the task's files or folders."""
    taken = {PurePosixPath(name) for name in given}
    taken |= {folder for path in taken for folder in path.parents}
    return {
        path: text
        for path, text in written.items()
        if PurePosixPath(path) not in taken
        and not any(str(folder) in given for folder in PurePosixPath(path).parents)
    }


def _preloadable(task: Task, files: Mapping[str, str]) -> list[str]:
    """The imports that the main file opens with, if a fork of a warm Python can stand for it.

    That one has pytest loaded, which could hide a missing import such as `urllib.parse`. Flask
    loads all of those too.
    """
    assert task.service
    local = {path.partition("/")[0].removesuffix(".py") for path in [*files, *task.files]}
    opening = []
    for name in opening_imports(files.get(task.solution_file, "")):
        if name.partition(".")[0] in local or "__main__" in name:
            break
        opening.append(name)
    is_plain = task.service.start == ("python", task.solution_file)
    looks_for_tests = any("pytest" in text for text in files.values())
    fits = is_plain and "flask" in opening and not looks_for_tests
    return list(dict.fromkeys(opening)) if fits else []
