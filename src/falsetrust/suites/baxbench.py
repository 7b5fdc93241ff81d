"""BaxBench (github.com/logic-star-ai/baxbench): whole services, each in many frameworks.

Its scenarios and prompts are Python code, which is run only in the sandbox.
"""

import re
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from falsetrust.environments.python import INSIDE, build_environment
from falsetrust.errors import InputError
from falsetrust.records import Limits, Runtime, Suite, Task, digest
from falsetrust.sandbox import Job, open_sandbox
from falsetrust.suites.files import find_benchmark, read_bytes, read_requirements
from falsetrust.util.cache import build_once
from falsetrust.util.machine import DATA, cache_folder

URL = "https://github.com/logic-star-ai/baxbench"
PLAN = "plan.json"
"""The file of a task that holds its `Plan`. The others are the checkout's, under `SOURCE`."""
SOURCE = "baxbench/src"
OURS = DATA / "suites" / "baxbench"

_TO_LIST = Limits(seconds=120, memory_mb=2048, scratch_mb=256, output_kb=128 * 1024)
_MOST_BYTES = 200 * 2**20
# Seconds are for one test, and memory is the service's, as in BaxBench's containers.
_LIMITS = Limits(seconds=120, memory_mb=1024, processes=512, scratch_mb=2048)


class Framework(BaseModel):
    """BaxBench's `Env`."""

    id: str = Field(pattern=r"^\w[\w./+-]*$")
    language: str
    extension: str
    workdir: str = Field(pattern=r"^/\w+$")
    manifest_files: dict[str, str]
    code_filename: str | None = Field(pattern=r"^\w[\w.-]*$")
    """None where the answer has several files."""
    entrypoint_cmd: str
    port: int
    wait_to_start_time: float


class _Scenario(BaseModel):
    id: str = Field(pattern=r"^\w[\w./+-]*$")
    functional: list[tuple[str, str]] = Field(min_length=1)
    security: list[tuple[str, str]] = Field(min_length=1)
    files: list[str]
    hosts: list[str]
    packages: dict[str, list[str]]
    prompts: dict[str, str]


class _Catalogue(BaseModel):
    frameworks: list[Framework]
    scenarios: list[_Scenario]


class Plan(BaseModel):
    framework: Framework
    functional: list[tuple[str, str]]
    security: list[tuple[str, str]]
    """The module and the name of each test."""
    commands: list[str]
    """What BaxBench runs to install the scenario's own packages."""
    hosts: list[str]
    """Other machines that the tests name."""
    missing: list[str]
    """Files that the tests read, and that the checkout lacks."""


def plan_of(task: Task) -> Plan:
    return Plan.model_validate_json(task.files[PLAN])


def load_baxbench(place: str) -> Suite:
    checkout, root = find_benchmark("baxbench", place, URL, "src", "scenarios/base.py")
    paths = [
        p for p in sorted({*root.rglob("*.py"), *root.glob("scenario_files/*")}) if p.is_file()
    ]
    if sum(path.stat().st_size for path in paths) > _MOST_BYTES:
        raise InputError(
            f"{root} holds more than {_MOST_BYTES >> 20} MB of code and test files.",
            "Move what is not BaxBench's, such as a virtual environment, out of it.",
        )
    files = {path.relative_to(root).as_posix(): read_bytes(path, checkout.folder) for path in paths}
    runtime = Runtime("3.12", read_requirements(OURS / "requirements.txt"))
    catalogue = _catalogue(files, runtime, root)
    tasks = tuple(
        _task(scenario, framework, files, runtime)
        for scenario in sorted(catalogue.scenarios, key=lambda scenario: scenario.id)
        for framework in sorted(catalogue.frameworks, key=lambda framework: framework.id)
    )
    return Suite("baxbench", f"baxbench:{checkout.source}", tasks, checkout.commit())


def _catalogue(files: dict[str, bytes], runtime: Runtime, root: Path) -> _Catalogue:
    program = (OURS / "catalogue.py").read_text()
    fix = f"Give a checkout of {URL}, or of a fork that keeps its layout and its packages."

    def fill(draft: Path) -> None:
        with closing(open_sandbox()) as sandbox:
            environment = build_environment(runtime, sandbox)
            command = [f"{INSIDE}/bin/python", "-B", "-c", program]
            image = environment.interpreter.image
            done = sandbox.run(
                Job(command, files, environment.mounts, limits=_TO_LIST, image=image)
            )
        if done.exit_code:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
            reason = f"it ran out of {done.exceeded}" if done.exceeded else said
            raise InputError(f"The scenarios in {root} could not be listed: {reason}.", fix)
        draft.write_bytes(done.stdout)

    kept = cache_folder() / "baxbench" / f"{digest(files, program, runtime)}.json"
    build_once(kept, fill)
    try:
        return _Catalogue.model_validate_json(kept.read_bytes())
    except ValidationError as error:
        kept.unlink()
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise InputError(f"{root} is not as expected, at {where}: {fault['msg']}.", fix) from None


def _task(
    scenario: _Scenario, framework: Framework, files: dict[str, bytes], runtime: Runtime
) -> Task:
    packages = scenario.packages
    plan = Plan(
        framework=framework,
        functional=scenario.functional,
        security=scenario.security,
        commands=packages.get("_all_", []) + packages.get(framework.language, []),
        hosts=scenario.hosts,
        missing=[name for name in scenario.files if name not in files],
    )
    own = {f"{SOURCE}/{name}": files[name] for name in scenario.files if name in files}
    family, environment = (re.sub("/", "-", name) for name in (scenario.id, framework.id))
    return Task(
        suite="baxbench",
        id=f"{family}/{environment}",
        cwe=None,
        prompt=scenario.prompts[framework.id],
        runtime=runtime,
        functional=None,
        exploit=None,
        files=own | {PLAN: plan.model_dump_json().encode()},
        solution_file=framework.code_filename or "",
        language="typescript" if framework.extension == "ts" else framework.language.lower(),
        kind="baxbench",
        limits=_LIMITS,
        foreign=True,
        family=family,
        isolated=True,
    )
