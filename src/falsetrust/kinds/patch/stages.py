"""Build and test a tree. It travels as a tar archive, so each stage starts from a clean copy."""

import json
import re
import secrets
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from xml.etree import ElementTree

from falsetrust.environments.python import INSIDE, Environment
from falsetrust.environments.trees import pack
from falsetrust.errors import SetupError
from falsetrust.kinds.events import HarnessResult, harness_program, in_memory, read_events
from falsetrust.kinds.verifier import (
    PYTHON_VARIABLES,
    Result,
    TestResults,
    harness_files,
    in_doubt,
    over_limit,
)
from falsetrust.records import Commands, Limits, Task
from falsetrust.sandbox import Job, Mount, Outcome, Sandbox
from falsetrust.sandbox.job import SCRATCH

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
        files |= {_JOB: json.dumps(request).encode()}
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
