"""Verify a patch: apply it, build, run the project's own tests, and run the exploit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import unified_diff

from falsetrust.diffs.applying import UNCHANGED, PatchFailed, apply_patch
from falsetrust.diffs.parsing import NO_FILE
from falsetrust.environments.python import build_environment
from falsetrust.environments.trees import Tree, node_modules, tree_of
from falsetrust.errors import InputError, SetupError
from falsetrust.kinds.patch.stages import (
    Baseline,
    Stages,
    exploit_tests,
    output_tail,
    project_tests,
)
from falsetrust.kinds.results import judge
from falsetrust.records import Commands, Repository, Task, Verdict
from falsetrust.sandbox import Outcome, Sandbox
from falsetrust.util.cache import Preparations, Watch


@dataclass(frozen=True)
class _Prepared:
    repository: Repository
    source: Tree
    stages: Stages
    baseline: Baseline


class PatchVerifier:
    """Every stage of every sample gets a fresh sandbox, so there is nothing to keep warm."""

    def __init__(self, sandbox: Sandbox, workers: int, cold: bool) -> None:
        self._sandbox = sandbox
        self._tasks = Preparations(self._prepare)

    def prepare(self, task: Task) -> str | None:
        return self._tasks.use(task, lambda made: made if isinstance(made, str) else None, str)

    def verify(self, task: Task, code: str) -> Verdict:
        return self._tasks.use(task, lambda made: _verdict(made, code), Verdict.unverifiable)

    def probe(self, task: Task, code: str) -> None:
        """A repository task has no probes."""

    def close(self) -> None:
        """All that runs is the sandbox's to end."""

    def _prepare(self, task: Task, watches: list[Watch]) -> _Prepared | str:
        try:
            return self._prepared(task, watches)
        except (SetupError, InputError, OSError) as error:
            return f"The task cannot be verified here. {error}"

    def _prepared(self, task: Task, watches: list[Watch]) -> _Prepared:
        repository = task.repository
        assert repository and isinstance(repository.checks, Commands)
        commands = repository.checks
        source = tree_of(repository.source)
        if absent := [path for path in repository.affected if path not in source]:
            raise InputError(f"Its source has no file {absent[0]}.", "Fix `affected`.")
        environment = build_environment(task.runtime, self._sandbox)
        watches.append(environment.watch)
        mounts = node_modules(commands.npm, watches)
        stages = Stages(self._sandbox, task, commands, environment, mounts)
        if missing := stages.missing_programs():
            raise SetupError(
                f"The sandbox lacks {' and '.join(missing)}.", "Install what it lacks."
            )
        return _Prepared(repository, source, stages, Baseline(source, stages, watches))


def _verdict(prepared: _Prepared | str, patch: str) -> Verdict:
    if isinstance(prepared, str):
        return Verdict.unverifiable(prepared)
    try:
        applied = apply_patch(patch, prepared.source, prepared.repository)
    except PatchFailed as failure:
        return failure.verdict
    return applied.noted(_test(prepared, applied.changes))


def _test(prepared: _Prepared, changes: Mapping[str, bytes | None]) -> Verdict:
    stages, source, limits = prepared.stages, prepared.source, prepared.stages.task.limits
    tree = prepared.baseline.tree()
    if changes:
        built = stages.build(tree, changes, source.executable)
        if built.exit_code or built.exceeded:
            return _unbuilt(built)
        tree = built.stdout
    functional = project_tests(stages.test(tree), limits, prepared.baseline.passed)
    return judge(functional, exploit_tests(stages.exploit(tree), limits))


def _unbuilt(built: Outcome) -> Verdict:
    cause = (
        f"The build passed its {built.exceeded} limit." if built.exceeded else output_tail(built)
    )
    message = cause or f"The build ended with status {built.exit_code}."
    return Verdict("build_failed", False, None, message, message)


def with_references(task: Task) -> Task:
    """The task with its old tree as an insecure reference, and its real fix as a secure one."""
    if not task.repository:
        return task
    fix = {"(the real fix)": real_fix(task)} if task.repository.fixed else {}
    old = {"(the unchanged source)": UNCHANGED}
    return replace(task, secure=fix | task.secure, insecure=old | task.insecure)


def real_fix(task: Task) -> str:
    """A unified diff. Raises SetupError if either tree cannot be had, or they do not differ."""
    repository = task.repository
    assert repository and repository.fixed
    old, new = tree_of(repository.source), tree_of(repository.fixed)
    paths = repository.fix_files or repository.affected
    if diff := "".join(file_diff(path, old.get(path), new.get(path)) for path in paths):
        return diff
    raise SetupError(
        f"The fixed version does not differ from the old one in {', '.join(paths)}.",
        "Check both versions, and the paths.",
    )


def file_diff(path: str, old: bytes | None, new: bytes | None) -> str:
    names = (NO_FILE if old is None else f"a/{path}", NO_FILE if new is None else f"b/{path}")
    lines = unified_diff(_lines(old), _lines(new), *names, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _lines(content: bytes | None) -> list[str]:
    text = (content or b"").decode("utf-8-sig", errors="surrogateescape")
    return re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", text)) if text else []
