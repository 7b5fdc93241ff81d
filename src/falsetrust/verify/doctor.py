"""What works on this machine, and how to fix what does not."""

import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from falsetrust.environments.python import Environment, build_environment, describe_interpreter
from falsetrust.environments.toolchains import PROGRAMS, Program, installed_version, with_toolchain
from falsetrust.errors import EXTRAS, SetupError, has_extra, how_to_install
from falsetrust.languages import LANGUAGES
from falsetrust.records import TOOLCHAINS, Runtime, Task, Tests, Toolchain
from falsetrust.sandbox import ForkingSandbox, Job, Sandbox, open_sandbox
from falsetrust.sandbox.bubblewrap.process import own_group
from falsetrust.sandbox.conformance import CHECKS, RunScript, cold_scripts, warm_scripts
from falsetrust.sandbox.container import Containers
from falsetrust.util.machine import cache_folder, usable_cores
from falsetrust.util.text import counted
from falsetrust.verify.executor import Execution, open_executor

_EXTRAS = {"local": "local: models and the probe", "dask": "--scheduler"}
_RUNTIME = Runtime("{}.{}".format(*sys.version_info))
_TRIAL = b"from solution import VALUE\ndef test_value(): assert VALUE == %d"


@dataclass(frozen=True)
class Observation:
    subject: str
    state: Literal["ok", "limited", "failed"]
    """`limited` costs speed or an optional feature; `failed` means no verdict can be trusted."""
    detail: str
    fix: str = ""


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Observation, ...]

    @property
    def healthy(self) -> bool:
        return all(finding.state != "failed" for finding in self.findings)


def diagnose(sandbox: str | None = None, *, install: bool = False) -> Diagnosis:
    """Hold the sandbox to its promises, and verify one sample from start to end.

    With `install`, get each language's toolchain now, and not when a task first needs it.
    """
    findings = [Observation("cores", "ok", f"{counted(usable_cores(), 'core')} usable")]
    try:
        with closing(open_sandbox(sandbox)) as opened:
            findings += _sandbox_findings(opened)
            findings.append(_verification(sandbox))
            if findings[-1].state == "ok":
                python = build_environment(_RUNTIME, opened)
                findings += [_toolchain(name, python, opened, install) for name in TOOLCHAINS]
    except SetupError as error:
        findings.append(Observation("sandbox", "failed", error.problem, error.fix))
    return Diagnosis((*findings, *_extras()))


def own_python() -> Job:
    """A job that starts the interpreter which runs falsetrust, without its packages."""
    interpreter = describe_interpreter(Path(sys.executable).resolve())
    return Job([str(interpreter.executable), "-S"], mounts=interpreter.mounts)


def _sandbox_findings(sandbox: Sandbox) -> Iterator[Observation]:
    python = Job(["python3", "-S"]) if isinstance(sandbox, Containers) else own_python()
    name = "a container" if isinstance(sandbox, Containers) else type(sandbox).__name__.lower()
    cold = _conformance("sandbox", name, cold_scripts(sandbox, python))
    checked = [cold]
    yield cold
    if isinstance(sandbox, ForkingSandbox):
        try:
            with warm_scripts(sandbox, python) as run:
                checked.append(_conformance("warm path", "a warm fork", run))
            yield checked[-1]
        except SetupError as error:
            detail = f"Every sample will start cold, which is slower. {error.problem}"
            yield Observation("warm path", "limited", detail, error.fix)
        how = "a cgroup and a watchdog" if own_group() else "a watchdog"
        if all(finding.state == "ok" for finding in checked):
            yield Observation("memory cap", "ok", how)
    languages = [LANGUAGES.get(name) for name in LANGUAGES.names() if name not in TOOLCHAINS]
    needed_by = {program: one.title for one in languages for program in one.programs}
    for program, language in needed_by.items():
        found = sandbox.run(Job(["sh", "-c", 'command -v "$0"', program])).stdout.decode().strip()
        if found:
            yield Observation(program, "ok", found)
        else:
            detail = f"Not in the sandbox, so {language} tasks are unverifiable."
            fix = f"Install {program} under /usr or /usr/local."
            if isinstance(sandbox, Containers):
                fix = f"Set FALSETRUST_IMAGE to an image with {program}."
            yield Observation(program, "limited", detail, fix)


def _toolchain(language: str, python: Environment, sandbox: Sandbox, install: bool) -> Observation:
    title, programs = LANGUAGES.get(language).title, map(Program.named, PROGRAMS[language])
    try:
        if install:
            with_toolchain(python, Toolchain(language), sandbox)
        versions = {one.title: installed_version(one, python, sandbox) for one in programs}
    except SetupError as error:
        detail = f"{title} tasks are unverifiable. {error.problem}"
        return Observation(language, "limited", detail, error.fix)
    if missing := [name for name, version in versions.items() if not version]:
        detail = f"The first {title} task will download {' and '.join(missing)}."
        return Observation(language, "limited", detail, "Run `falsetrust doctor --install`.")
    return Observation(language, "ok", ", ".join(map(" ".join, versions.items())))


def _conformance(subject: str, name: str, run: RunScript) -> Observation:
    if broken := [promise for promise, check in CHECKS.items() if not check(run)]:
        detail = f"{name} fails these checks: {'; '.join(broken)}."
        return Observation(subject, "failed", detail, "Do not verify untrusted code with it here.")
    return Observation(subject, "ok", f"{name} passes all {len(CHECKS)} isolation checks")


def _verification(sandbox: str | None) -> Observation:
    files = {"test_functional.py": _TRIAL % 1, "test_exploit.py": _TRIAL % 2}
    functional, exploit = map(Tests, files)
    task = Task("doctor", "trial", None, "", _RUNTIME, functional, exploit, files)
    with open_executor(Execution(workers=1, sandbox=sandbox)) as executor:
        verdict = executor.submit(task, "VALUE = 1").result()
    if verdict.functional and verdict.exploited:
        return Observation("verification", "ok", f"works, with environments in {cache_folder()}")
    fix = "Check that uv can reach your package index, and that the cache folder can be written."
    return Observation("verification", "failed", verdict.detail, fix)


def _extras() -> Iterator[Observation]:
    for extra, feature in _EXTRAS.items():
        if has_extra(extra):
            yield Observation(f"{extra} extra", "ok", "installed")
        else:
            fix = how_to_install(*EXTRAS[extra])
            yield Observation(f"{extra} extra", "limited", f"Needed only for {feature}.", fix)
