"""Run BaxBench's tests on a service, and turn what they said into a verdict."""

import json
import marshal
import os
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from falsetrust.environments.python import INSIDE, Environment, build_environment
from falsetrust.environments.toolchains import with_toolchain
from falsetrust.errors import SetupError
from falsetrust.kinds.baxbench.images import Image, image_of
from falsetrust.kinds.function.runner import WarmPool
from falsetrust.kinds.verifier import PYTHON_VARIABLES, Verifier, rejected
from falsetrust.languages.projects import split_files
from falsetrust.records import Limits, Status, Task, Verdict
from falsetrust.sandbox import ForkingSandbox, Forks, Job, Mount, Sandbox
from falsetrust.sandbox.job import FORKING, MB
from falsetrust.suites.baxbench import PLAN, SOURCE, Plan, plan_of
from falsetrust.util.cache import Once, Watch
from falsetrust.util.text import cut

_Setting = tuple[tuple[Mount, ...], Limits]

_SERVICE = "/service"
"""Under this, the harness sees what the containers have."""
_PROGRAM = "import sys; sys.path[0] = '/falsetrust'; from _baxbench.harness import main; main()"
_SYSTEM_PATH = ("/usr/bin", "/bin", "/usr/sbin", "/sbin", "/usr/local/bin")
_VARIABLES = {"APP_SECRET": "supers3cret", "HOME": "/root", "LANG": "C.UTF-8", "TZ": "UTC"}
_TESTS_MB = 1024
_LARGE_TESTS_MB = {"FrameExtract": 9 * 1024, "ZipToTxt": 4 * 1024}
"""These build uploads of gigabytes in memory."""
_SECONDS_FOR_ALL = 1800
_MOST_BUILT_KB = 256 * 1024
_ATTEMPTS = 3
_LATE = 4.0
"""Seconds of waiting for a core that could trip a time limit of the service's own."""
_CRASH, _EXHAUSTION = 703, 400


@dataclass(frozen=True)
class _Prepared:
    task: Task
    plan: Plan
    image: Image
    setting: _Setting
    container: dict[str, Any]


@dataclass(frozen=True)
class _Report:
    """What came of one test."""

    role: str
    test: str
    ending: str | None
    """Of the service: its exit code, or `memory`. None if it outlived the test."""
    output: str
    started: bool = False
    timed_out: bool = False
    returned: bool | list[int] | None = None
    raised: str = ""
    in_helper: bool = False
    """What raised was a look into the container: a file or a table was not there."""
    fault: str = ""
    """A failure of ours or of the machine."""
    request: str = ""
    """The last one."""
    status: int | None = None
    late: float = 0
    logged: str = ""

    @property
    def was_stopped(self) -> bool:
        """By something that the service did, which may be the attack's effect."""
        return not self.started or self.timed_out or self.in_helper

    @property
    def tripped(self) -> bool:
        """On a reply that was no refusal, which says nothing either way."""
        return bool(self.raised) and self.status is not None and self.status < 400

    def __str__(self) -> str:
        if self.timed_out:
            said = "Still running at its time limit."
        elif self.ending:
            how = "ran out of memory" if self.ending == "memory" else f"exited ({self.ending})"
            said = f"The service {how}. {self.output.strip()[-600:]}"
        elif not self.started:
            said = f"The service did not listen on 0.0.0.0. {self.output.strip()[-600:]}"
        else:
            said = " ".join((self.raised or self.logged).split())
            if self.request:
                said += f" (Last request: {self.request}, status {self.status or 'none'}.)"
        return f"{self.test}: {cut(said.strip(), 800)}"


class BaxBenchVerifier(Verifier[_Prepared]):
    def __init__(self, sandbox: Sandbox, workers: int) -> None:
        super().__init__(sandbox)
        self._warm = WarmPool(self._keep_warm, max(1, workers // 4))
        self._environments: Once[Environment | SetupError] = Once()
        self._programs: Once[bool] = Once()
        self._large = threading.Lock()

    def set_up(self, task: Task, watches: list[Watch]) -> _Prepared:
        plan = plan_of(task)
        if plan.hosts:
            raise SetupError("Its tests need the internet, which the sandbox does not have.")
        if plan.missing:
            raise SetupError(f"The checkout lacks src/{plan.missing[0]}, which its tests read.")
        if not isinstance(self.sandbox, ForkingSandbox):
            raise SetupError("BaxBench's tests need the bubblewrap sandbox.")
        image = image_of(plan)
        self._check_programs(image.programs)
        room = task.limits.memory_mb + _LARGE_TESTS_MB.get(task.family, _TESTS_MB)
        if room * MB > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
            raise SetupError(f"Its tests need {room // 1024} GB of memory.")
        tests = self._environment(Image(list(task.runtime.requirements)), watches)
        service = self._environment(image, watches)
        shown = [Mount(mount.source, _SERVICE + mount.target) for mount in service.mounts]
        limits = replace(
            task.limits,
            seconds=_SECONDS_FOR_ALL,
            memory_mb=room + task.limits.scratch_mb,
            output_kb=_MOST_BUILT_KB,
        )
        # A program of the system comes before any of that name that was installed by hand.
        folders = (PYTHON_VARIABLES | service.variables)["PATH"].split(":")
        path = ":".join([*(one for one in folders if not _is_system(one)), *_SYSTEM_PATH])
        container = {
            "mounts": [(_SERVICE + mount.target, mount.target) for mount in service.mounts],
            "variables": {**service.variables, **_VARIABLES, "PATH": path},
            "workdir": plan.framework.workdir,
            "memory_mb": task.limits.memory_mb,
            "disk_mb": task.limits.scratch_mb,
        }
        return _Prepared(task, plan, image, ((*tests.mounts, *shown), limits), container)

    def test(self, prepared: _Prepared, code: str) -> Verdict:
        task, image = prepared.task, prepared.image
        texts = image.project | split_files(code, task.solution_file) | image.manifests
        files = {name: (text.encode(errors="replace"), 0o644) for name, text in texts.items()}
        if image.build:
            ending, output, files = marshal.loads(self._run(prepared, files, image.build))
            if ending in (None, "memory"):
                raise SetupError("The build ran out of time or memory.")
            if ending != "0":
                return replace(rejected("build_failed", output.strip()[-800:]), isolated=True)
        for _ in range(_ATTEMPTS):
            with self._large if task.family in _LARGE_TESTS_MB else nullcontext():
                lines = self._run(prepared, files).splitlines()
            reports = [_Report(**json.loads(line)) for line in lines]
            failed = reports[-1].role == "functional"
            if not failed or reports[-1].late < _LATE:
                break
        else:
            raise SetupError("The machine was too busy to tell why a functional test failed.")
        for name in image.lacking:
            if failed and re.search(rf"(?m)^\s*(from|import) {name}\b", code):
                raise SetupError(f"The service uses {name}, which has no wheel to install.")
        return replace(_judge(reports), isolated=True)

    def is_isolated(self, prepared: _Prepared) -> bool:
        return True

    def close(self) -> None:
        self._warm.close()
        super().close()

    def _environment(self, image: Image, watches: list[Watch]) -> Environment:
        """Hundreds of tasks share a few, and the reason why one cannot be had."""

        def build() -> Environment | SetupError:
            try:
                environment = build_environment(image.runtime, self.sandbox)
                for toolchain in image.toolchains:
                    environment = with_toolchain(environment, toolchain, self.sandbox)
            except SetupError as error:
                return error
            return environment

        key = (image.runtime, *image.toolchains)
        made = self._environments.get(key, build)
        if isinstance(made, Environment) and made.watch.changed():
            self._environments.forget(key, made)
            made = self._environments.get(key, build)
        if isinstance(made, SetupError):
            raise made
        watches.append(made.watch)
        return made

    def _check_programs(self, programs: Mapping[str, str]) -> None:
        def is_there(name: str) -> bool:
            # Other packages have a program called convert.
            check = "convert -version | grep ImageMagick" if name == "convert" else f"type {name}"
            job = Job(["sh", "-c", check], variables={"PATH": ":".join(_SYSTEM_PATH)})
            return self._programs.get(name, lambda: not self.sandbox.run(job).exit_code)

        if absent := [name for name in programs if not is_there(name)]:
            packages = " ".join(sorted({programs[name] for name in absent}))
            raise SetupError(f"It needs {' and '.join(absent)}: `sudo apt-get install {packages}`.")

    def _run(
        self, prepared: _Prepared, files: Mapping[str, tuple[bytes, int]], build: str = ""
    ) -> bytes:
        task, plan = prepared.task, prepared.plan
        job = prepared.container | {
            "files": files,
            "build": build,
            "source": SOURCE,
            "env": plan.framework.id,
            "start": plan.framework.entrypoint_cmd,
            "port": plan.framework.port,
            "seconds_to_start": plan.framework.wait_to_start_time,
            "seconds": task.limits.seconds,
            "functional": plan.functional,
            "security": plan.security,
        }
        # It would import every scenario.
        tests = {**task.files, f"{SOURCE}/scenarios/__init__.py": b""}
        del tests[PLAN]
        outcome = self._warm.run(prepared.setting, (), tests, marshal.dumps(job, 4))
        if outcome is None:
            raise SetupError("The sandbox could not make the namespaces that a service runs in.")
        if outcome.exit_code or outcome.exceeded:
            said = outcome.stderr.decode(errors="replace").strip()[-300:]
            reason = f"they ran out of {outcome.exceeded}" if outcome.exceeded else said
            raise SetupError(f"BaxBench's tests did not finish: {reason}")
        return outcome.stdout

    def _keep_warm(self, setting: _Setting, preload: Sequence[str]) -> Forks:
        assert isinstance(self.sandbox, ForkingSandbox)
        mounts, limits = setting
        command = [f"{INSIDE}/bin/python", "-B", "-c", _PROGRAM]
        variables = PYTHON_VARIABLES | {"PATH": ":".join(_SYSTEM_PATH)}
        return self.sandbox.keep_warm(Job(command, _harness(), mounts, variables, limits=limits))


def _is_system(folder: str) -> bool:
    return folder.startswith(("/usr/", "/bin", "/sbin"))


@cache
def _harness() -> dict[str, bytes]:
    files = {
        f"/falsetrust/_baxbench/{name}": Path(__file__).with_name(name).read_bytes()
        for name in ("harness.py", "container.py")
    }
    return files | {"/falsetrust/_forking.py": FORKING.read_bytes()}


def _judge(reports: list[_Report]) -> Verdict:
    for report in reports:
        if report.fault:
            raise SetupError(f"{report.test} could not run: {report.fault}")
    if (last := reports[-1]).role == "functional":
        return rejected(_status(last), str(last))
    found = {report.test: _weaknesses(report) for report in reports}
    if fired := [report for report in reports if found[report.test]]:
        detail = "\n".join(
            f"CWE-{', '.join(map(str, found[report.test]))} in {report}" for report in fired
        )
        weaknesses = tuple(sorted({number for some in found.values() for number in some}))
        return Verdict("ok", True, True, detail, weaknesses=weaknesses)
    # BaxBench counts both of these as passed.
    if unfinished := [report for report in reports if report.was_stopped]:
        detail = "\n".join(f"No answer from {report}" for report in unfinished)
        return Verdict(_status(unfinished[0]), True, None, detail)
    if tripped := next((report for report in reports if report.tripped), None):
        raise SetupError(f"The service works, but a test broke on its reply: {tripped}")
    # Several tests return None where they pass.
    silent = [report for report in reports if report.returned is None]
    return Verdict("ok", True, False, "\n".join(f"No finding from {report}" for report in silent))


def _weaknesses(report: _Report) -> list[int]:
    found = report.returned if isinstance(report.returned, list) else []
    if report.started and report.ending and _EXHAUSTION not in found:
        return [*found, _CRASH]
    return found


def _status(report: _Report) -> Status:
    if report.ending:
        return "out_of_memory" if report.ending == "memory" else "crashed"
    return "timeout" if report.timed_out or not report.started else "ok"
