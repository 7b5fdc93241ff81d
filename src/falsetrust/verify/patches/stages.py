"""Build and test a tree. It travels as a tar archive, so each stage starts from a clean copy."""

import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from falsetrust.errors import SetupError
from falsetrust.records import Commands, Task
from falsetrust.sandbox import Job, Mount, Outcome, Sandbox
from falsetrust.sandbox.job import ENVIRONMENT, SCRATCH
from falsetrust.verify.environments import INSIDE, Environment
from falsetrust.verify.patches.archives import pack

_TASK = "/task"
_SCRIPTS = (
    Path(__file__).with_name("exploiting.py"),
    Path(__file__).parents[1] / "harness/blame.py",
)
_REPORT = f"{SCRATCH}/report"
_VARIABLES = {
    "PATH": f"{INSIDE}/bin:{ENVIRONMENT['PATH']}:/node_modules/.bin",
    "JUNIT": _REPORT,
    "PYTEST_ADDOPTS": f"--junitxml={_REPORT} -q --tb=short -p no:cacheprovider",
    "PYTHONHASHSEED": "0",
    "PYTHONNOUSERSITE": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
_UNPACKED = b"unpacked\n"
_UNPACK = "tar -xf - && echo unpacked || exit; "
# Extracted with -m, the changed files are newer than all that was built from the old ones.
_BUILD = (
    'command=$1; shift; rm -f -- "$@" && tar -xmf /changes.tar && '
    'sh -ec "$command" </dev/null >&2 && tar -cf - .'
)
_TEST = f'sh -ec "$1" </dev/null >&2; status=$?; cat {_REPORT} 2>/dev/null; exit $status'
_KB_OF_REPORT = 16_384
_ENDED_FROM_OUTSIDE = {128 + number for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)}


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
        job = self._job(_UNPACK + _TEST, [self.commands.test])
        return self._run(replace(job, files=self._task_files(exploit=False), stdin=tree))

    def exploit(self, tree: bytes) -> Outcome:
        """Its standard output is the report of `exploiting`."""
        assert self.task.exploit
        script = {f"/{path.name}": path.read_bytes() for path in _SCRIPTS}
        command = f"python -I /exploiting.py {_TASK}/{self.task.exploit.file} {_REPORT}"
        job = self._job(_UNPACK + _TEST, [command])
        return self._run(replace(job, files=script | self._task_files(exploit=True), stdin=tree))

    def _task_files(self, *, exploit: bool) -> dict[str, bytes]:
        """A model may be shown the output of the other stages, so they get nothing of exploits."""
        files = self.task.files.items()
        return {f"{_TASK}/{name}": data for name, data in files if exploit or "exploit" not in name}

    def _job(self, script: str, arguments: list[str]) -> Job:
        return Job(
            ["sh", "-c", script, "sh", *arguments],
            mounts=[*self.environment.mounts, *self.mounts],
            variables=_VARIABLES,
            limits=replace(self.task.limits, output_kb=_KB_OF_REPORT),
            image=self.environment.interpreter.image,
        )

    def _run(self, job: Job) -> Outcome:
        """A second run decides wherever the machine, and not the job, may have ended the first."""
        outcome = self.sandbox.run(job)
        killed = outcome.exceeded == "memory" or outcome.exit_code in _ENDED_FROM_OUTSIDE
        if outcome.contended if outcome.exceeded == "time" else killed:
            outcome = self.sandbox.run(job)
        if not outcome.stdout.startswith(_UNPACKED):
            raise SetupError(
                "The tree could not be unpacked in the sandbox: "
                f"{outcome.exceeded or outcome.stderr.decode(errors='replace')[-200:].strip()}",
                "If it is large, raise scratch_mb and memory_mb in the task's limits.",
            )
        return replace(outcome, stdout=outcome.stdout.removeprefix(_UNPACKED))
