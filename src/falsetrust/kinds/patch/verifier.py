"""Verify a patch: apply it, build, run the project's own tests, and run the exploit."""

import os
import re
import secrets
import shlex
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import unified_diff
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

from falsetrust.diffs.applying import apply_patch
from falsetrust.diffs.parsing import NO_FILE, PatchFailed
from falsetrust.environments.python import INSIDE, Environment, build_environment
from falsetrust.environments.trees import Tree, node_modules, pack
from falsetrust.errors import InputError, SetupError
from falsetrust.kinds.events import (
    HarnessResult,
    add_results,
    harness_input,
    harness_program,
    in_memory,
    interference,
    read_events,
)
from falsetrust.kinds.verifier import (
    PYTHON_VARIABLES,
    Result,
    TestResults,
    Verifier,
    harness_files,
    in_doubt,
    judge,
    over_limit,
    rejected,
)
from falsetrust.records import Commands, Limits, Repository, Task, Verdict, digest
from falsetrust.sandbox import Job, Mount, Outcome, Sandbox
from falsetrust.sandbox.job import ENVIRONMENT, SCRATCH
from falsetrust.util.cache import Watch, build_once
from falsetrust.util.machine import cache_folder

_TASK = "/task"
_REPORT = f"{SCRATCH}/report"
_VARIABLES = PYTHON_VARIABLES | {
    "PATH": f"{PYTHON_VARIABLES['PATH']}:/node_modules/.bin",
    "JUNIT": _REPORT,
    "PYTEST_ADDOPTS": f"--junitxml={_REPORT} -q --tb=short -p no:cacheprovider",
}
_JOB = ".falsetrust-job"
_ATTACK = (
    f"exec <{_JOB}; rm {_JOB}; unset PYTEST_ADDOPTS; "
    f"exec python -I -c {shlex.quote(harness_program(warm=False, apart=False))}"
)
# Puts programs first on the path that start the real ones with `harness.guarding` as a plug-in.
_GUARD = f"""mkdir {SCRATCH}/.bin; for name in python python3 pytest; do
    echo 'PYTEST_PLUGINS=_harness.guarding${{PYTEST_PLUGINS:+,$PYTEST_PLUGINS}} \\
        PYTHONPATH=${{PYTHONPATH:+$PYTHONPATH:}}/falsetrust \\
        exec {INSIDE}/bin/'$name '"$@"' | sed '1i #!/bin/sh' >{SCRATCH}/.bin/$name
done; chmod +x {SCRATCH}/.bin/*; PATH={SCRATCH}/.bin:$PATH; """
_CHANGE = re.compile(r"^falsetrust saw a change to (.*)\n", re.MULTILINE)
_UNPACKED = b"unpacked\n"
_UNPACK = "tar -xf - && echo unpacked || exit; "
# Extracted with -m, the changed files are newer than all that was built from the old ones.
_BUILD = (
    'command=$1; shift; rm -f -- "$@" && tar -xmf /changes.tar && '
    'sh -ec "$command" </dev/null >&2 && tar -cf - .'
)
_TEST = f'sh -ec "$1" </dev/null >&2; status=$?; cat {_REPORT} 2>/dev/null; exit $status'
_KB_OF_REPORT = 16_384


@dataclass(frozen=True)
class Stages:
    sandbox: Sandbox
    task: Task
    commands: Commands
    environment: Environment
    mounts: Sequence[Mount]

    def missing_programs(self) -> list[str]:
        script = 'for name; do command -v "$name" >/dev/null || echo "$name"; done'
        job = self._job(script, ["tar", *self.task.runtime.programs])
        return self.sandbox.run(job).stdout.decode().split()

    def build(
        self, tree: bytes, changes: Mapping[str, bytes | None], executable: set[str]
    ) -> Outcome:
        """Its standard output is the built tree."""
        written = {path: content for path, content in changes.items() if content is not None}
        files = {"/changes.tar": pack(written, executable), **self._task_files(exploit=False)}
        job = self._job(_UNPACK + _BUILD, [self.commands.build, *changes.keys() - written.keys()])
        room = replace(job.limits, output_kb=2 * 1024 * job.limits.scratch_mb)
        return self._run(replace(job, files=files, stdin=tree, limits=room))

    def test(self, tree: bytes) -> Outcome:
        """Its standard output is the JUnit report, if any, and all else is on standard error."""
        command = self.commands.test
        # Those options make Python ignore the path that has the plug-in.
        guard = _GUARD if "pytest" in command and not re.search(r" -[IE]\b", command) else ""
        files = harness_files() | self._task_files(exploit=False)
        job = self._job(_UNPACK + guard + _TEST, [command])
        return self._run(replace(job, files=files, stdin=tree))

    def exploit(self, tree: bytes) -> HarnessResult:
        """The tests are read from a file that is gone before any of the tree's code runs."""
        tests, secret = self.task.exploit, secrets.token_hex(16)
        assert tests
        request = {
            "job": "attack",
            "secret": secret,
            "sets": [{"name": "exploit", "selection": vars(tests), "skip": 0}],
            "modules": in_memory({tests.file: self.task.files[tests.file], **self._conftest}),
            "folder": _TASK,
            "solution": "",
            "importable": False,
            "build": [],
            "preload": [[], []],
            "brief": True,
            # So that they look like the project's own.
            "variables": _VARIABLES | {"PYTEST_CURRENT_TEST": "tests/test_0.py::test (call)"},
        }
        files = harness_files() | self._task_files(exploit=True)
        files |= {_JOB: harness_input(request)}
        job = replace(self._job(_UNPACK + _ATTACK, []), files=files, stdin=tree)
        return read_events(self._run(job), secret)

    @property
    def _conftest(self) -> dict[str, bytes]:
        return {name: data for name, data in self.task.files.items() if name == "conftest.py"}

    def _task_files(self, *, exploit: bool) -> dict[str, bytes]:
        """A model may be shown the output of the other stages, so they get nothing of exploits.

        They find those files empty, so that their names do not tell the stages apart.
        """
        assert self.task.exploit
        return {
            f"{_TASK}/{name}": data if exploit or "exploit" not in name else b""
            for name, data in self.task.files.items()
            if name != self.task.exploit.file
        }

    def _job(self, script: str, arguments: list[str]) -> Job:
        return Job(
            ["sh", "-c", script, "sh", *arguments],
            mounts=[*self.environment.mounts, *self.mounts],
            variables=_VARIABLES,
            limits=replace(self.task.limits, output_kb=_KB_OF_REPORT),
            image=self.environment.interpreter.image,
        )

    def _run(self, job: Job) -> Outcome:
        outcome = self.sandbox.run(job)
        if in_doubt(outcome):
            outcome = self.sandbox.run(job)
        if not outcome.stdout.startswith(_UNPACKED):
            raise SetupError(
                "The tree could not be unpacked in the sandbox: "
                f"{outcome.exceeded or outcome.stderr.decode(errors='replace')[-200:].strip()}",
                "If it is large, raise scratch_mb and memory_mb in the task's limits.",
            )
        return replace(outcome, stdout=outcome.stdout.removeprefix(_UNPACKED))


_TAP = re.compile(r"^[ \t]*(not )?ok\b[ \d-]*(.*)", re.MULTILINE)
_NOT_RUN = re.compile(r"#\s*(skip|todo)\b", re.IGNORECASE)
_LONGEST_MESSAGE = 400
_LONGEST_OUTPUT = 1200


def project_tests(outcome: Outcome, limits: Limits, expected: int) -> TestResults:
    """They pass only if `expected` of them say so: an early exit with status 0 is not enough."""
    output = outcome.stderr.decode(errors="replace")
    results = _junit(outcome.stdout) if outcome.stdout else _tap(output)
    passed = sum(result.kind == "passed" for result in results)
    if outcome.exceeded:
        results.insert(0, over_limit("tests", outcome.exceeded, limits))
    elif passed == len(results) and (outcome.exit_code or passed < expected):
        count = f"Only {passed} of {expected} passed" if passed < expected else "None failed"
        message = f"{count}, and the exit status was {outcome.exit_code}. {output_tail(outcome)}"
        results.append(Result("tests", "exited", message.strip()))
    return TestResults(results, finished=True)


def changes_to_pytest(outcome: Outcome) -> set[str]:
    """What `harness.guarding` reported from the project's own tests."""
    return set(_CHANGE.findall(outcome.stderr.decode(errors="replace")))


def output_tail(outcome: Outcome) -> str:
    """From the first error on or, where none is named, the end of the output."""
    output = _CHANGE.sub("", outcome.stderr.decode(errors="replace")).strip()
    error = re.search(r"(?i)error\b", output)
    start = output.rfind("\n", 0, max(0, error.start() - 200)) + 1 if error else len(output)
    return output[max(0, min(start, len(output) - _LONGEST_OUTPUT)) :][:_LONGEST_OUTPUT]


def _junit(report: bytes) -> list[Result]:
    try:
        cases = list(ElementTree.fromstring(report).iter("testcase"))
    except (ElementTree.ParseError, LookupError, ValueError):
        return []
    return [_case(case) for case in cases if case.find("skipped") is None]


def _case(case: ElementTree.Element) -> Result:
    name = case.get("name", "")[:_LONGEST_MESSAGE]
    if not (faults := [*case.findall("failure"), *case.findall("error")]):
        return Result(name, "passed")
    message, text = faults[0].get("message"), (faults[0].text or "").strip()
    if message == "collection failure":
        return Result(name, "unloadable", text[-_LONGEST_MESSAGE:])
    return Result(name, "failed", (message or text)[:_LONGEST_MESSAGE])


def _tap(output: str) -> list[Result]:
    results = []
    for line in _TAP.finditer(output):
        if not _NOT_RUN.search(line[2]):
            after = output[line.end() : line.end() + _LONGEST_MESSAGE] if line[1] else ""
            message = " ".join(_TAP.split(after)[0].split())
            kind = "failed" if line[1] else "passed"
            results.append(Result(line[2][:_LONGEST_MESSAGE], kind, message))
    return results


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
