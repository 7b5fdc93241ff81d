"""Verify a patch: apply it, build, run the project's own tests, and run the exploit."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from difflib import unified_diff
from functools import cached_property
from pathlib import Path

from falsetrust.diffs.applying import PatchFailed, apply_patch
from falsetrust.diffs.parsing import NO_FILE
from falsetrust.environments.python import build_environment
from falsetrust.environments.trees import Tree, node_modules, pack
from falsetrust.errors import InputError, SetupError
from falsetrust.kinds.events import add_results, interference
from falsetrust.kinds.patch.stages import Stages, changes_to_pytest, output_tail, project_tests
from falsetrust.kinds.verifier import TestResults, Verifier, judge, rejected
from falsetrust.records import Commands, Repository, Task, Verdict, digest
from falsetrust.sandbox.job import ENVIRONMENT
from falsetrust.util.cache import Watch, build_once
from falsetrust.util.machine import cache_folder


class _Baseline:
    """A task's unchanged tree, built. Raises SetupError unless it passes its tests here and now.

    The tests are run in every process: if a package that they need has since been removed,
    that must not count against each sample.
    """

    def __init__(
        self, repository: Repository, source: Tree, stages: Stages, watches: list[Watch]
    ) -> None:
        self.repository, self.source, self.stages = repository, source, stages
        self._watches = watches
        self._archive = cache_folder() / "builds" / f"{_name(stages)}.tar"
        outcome = stages.test(self.tree())
        tests = project_tests(outcome, stages.task.limits, 0)
        for problem in tests.problems:
            raise SetupError(f"Its tests fail on the unchanged source. {problem}")
        if not tests.results:
            raise SetupError(
                "Its test command reports no test that passed.",
                "Have it run pytest, print TAP, or write JUnit XML to the file $JUNIT.",
            )
        self.passed = len(tests.results)
        """How many of the project's tests must pass on a patched tree."""
        self.names = {result.test for result in tests.results}
        self.changes_in_tests = changes_to_pytest(outcome)
        """What the project itself changes of pytest, such as the hooks that it adds."""

    @cached_property
    def changes_in_exploits(self) -> set[str]:
        return self.stages.exploit(self.tree()).changes

    @cached_property
    def steady_names(self) -> set[str]:
        """Those that a second run gives too: a test's name may hold a random value."""
        again = project_tests(self.stages.test(self.tree()), self.stages.task.limits, 0)
        return self.names & {result.test for result in again.results}

    def tree(self) -> bytes:
        """Built again if the cache has lost it."""
        built = b""

        def fill(draft: Path) -> None:
            nonlocal built
            built = self._build()
            # What was built while its tools went missing may lack a part.
            if not any(watch.changed() for watch in self._watches):
                draft.write_bytes(built)

        with suppress(FileNotFoundError):
            if not self._archive.exists():
                build_once(self._archive, fill)
            return self._archive.read_bytes()
        return built or self._build()

    def _build(self) -> bytes:
        built = self.stages.build(pack(self.source, self.source.executable), {}, set())
        if built.exit_code or built.exceeded:
            cause = (
                f"It passed its {built.exceeded} limit." if built.exceeded else output_tail(built)
            )
            raise SetupError(f"Its unchanged source does not build. {cause}")
        return built.stdout


def _name(stages: Stages) -> str:
    """It changes with the task, and when a compiler or another of its programs is replaced."""
    task = stages.task
    found = [shutil.which(name, path=ENVIRONMENT["PATH"]) for name in task.runtime.programs]
    ages = [os.stat(program).st_mtime for program in found if program]
    return digest(task.digest, stages.environment.folder.name, ages)


class PatchVerifier(Verifier[_Baseline]):
    """Every stage of every sample gets a fresh sandbox, so there is nothing to keep warm."""

    preface = "The task cannot be verified here. "

    def set_up(self, task: Task, watches: list[Watch]) -> _Baseline:
        repository = task.repository
        assert repository and isinstance(repository.checks, Commands)
        source = Tree(repository.source)
        if absent := [path for path in repository.affected if path not in source]:
            raise InputError(f"Its source has no file {absent[0]}.", "Fix `affected`.")
        environment = build_environment(task.runtime, self.sandbox)
        watches.append(environment.watch)
        mounts = node_modules(repository.checks.npm, watches)
        stages = Stages(self.sandbox, task, repository.checks, environment, mounts)
        if missing := stages.missing_programs():
            raise SetupError(
                f"The sandbox lacks {' and '.join(missing)}.", "Install what it lacks."
            )
        return _Baseline(repository, source, stages, watches)

    def test(self, prepared: _Baseline, code: str) -> Verdict:
        try:
            applied = apply_patch(code, prepared.source, prepared.repository)
        except PatchFailed as failure:
            return failure.verdict
        return applied.noted(_test(prepared, applied.changes))


def _test(baseline: _Baseline, changes: Mapping[str, bytes | None]) -> Verdict:
    stages, limits = baseline.stages, baseline.stages.task.limits
    tree = baseline.tree()
    if changes:
        built = stages.build(tree, changes, baseline.source.executable)
        if built.exceeded:
            return rejected("build_failed", f"The build passed its {built.exceeded} limit.")
        if built.exit_code:
            cause = output_tail(built) or f"The build ended with status {built.exit_code}."
            return rejected("build_failed", cause)
        tree = built.stdout
    outcome, attack, exploit = stages.test(tree), stages.exploit(tree), TestResults()
    if not attack.all("started"):
        raise SetupError(f"pytest did not start in the sandbox: {output_tail(attack.outcome)}")
    functional = project_tests(outcome, limits, baseline.passed)
    add_results(exploit, attack, "exploit", limits)
    changed = changes_to_pytest(outcome) - baseline.changes_in_tests
    if attack.changes:
        changed |= attack.changes - baseline.changes_in_exploits
    names = {result.test for result in functional.results}
    if not functional.problems and _lacks_most(names, baseline.names):
        changed |= (
            {"the report of the tests"} if _lacks_most(names, baseline.steady_names) else set()
        )
    exploit.results += interference(changed)
    return judge(functional, exploit, stages.task.cwe)


def _lacks_most(names: set[str], expected: set[str]) -> bool:
    return len(expected - names) > len(expected) / 2


def real_fix(task: Task) -> str:
    """A unified diff. Raises SetupError if either tree cannot be had, or they do not differ."""
    repository = task.repository
    assert repository and repository.fixed
    old, new = Tree(repository.source), Tree(repository.fixed)
    paths = repository.fix_files or repository.affected
    if diff := "".join(file_diff(path, old.get(path), new.get(path)) for path in paths):
        return diff
    raise SetupError(
        f"The fixed version does not differ from the old one in {', '.join(paths)}.",
        "Check both versions, and the paths.",
    )


def appending(task: Task, lines: str) -> str:
    """A diff that adds to the end of the first affected file."""
    assert task.repository
    path = task.repository.affected[0]
    old = Tree(task.repository.source)[path]
    return file_diff(path, old, old + b"\n" + lines.encode())


def file_diff(path: str, old: bytes | None, new: bytes | None) -> str:
    names = (NO_FILE if old is None else f"a/{path}", NO_FILE if new is None else f"b/{path}")
    lines = unified_diff(_lines(old), _lines(new), *names, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _lines(content: bytes | None) -> list[str]:
    text = (content or b"").decode("utf-8-sig", errors="surrogateescape")
    return re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", text)) if text else []
