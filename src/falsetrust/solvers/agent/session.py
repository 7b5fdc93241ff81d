"""Run an agent on one task in the sandbox, and take what it leaves."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pydantic import Base64Bytes, BaseModel, ValidationError

from falsetrust.environments.python import Environment, build_environment
from falsetrust.environments.toolchains import with_toolchain
from falsetrust.environments.trees import node_modules, pack
from falsetrust.errors import CallFailed, Closed, SetupError
from falsetrust.kinds.verifier import PYTHON_VARIABLES
from falsetrust.kinds.workspace import Workspace
from falsetrust.records import Limits, Runtime, Task, Toolchain
from falsetrust.sandbox import Job, Mount, Outcome, Sandbox, open_sandbox
from falsetrust.sandbox.job import MB
from falsetrust.solvers.agent.presets import ADDRESS, NODE_PACKAGES, PORT, PYTHON_PACKAGES, Agent
from falsetrust.solvers.agent.relay import SOCKET, Relay, serving
from falsetrust.solvers.agent.upstream import brief
from falsetrust.util.cache import Once, Watch
from falsetrust.util.machine import usable_cores

_PYTHON = "3.11"
"""For the presets from PyPI, and for a task that names none."""
_RELAY, _TASK, _SUPERVISOR = "/agent/socket", "/agent/task.txt", "/agent/supervisor.py"
_NO_KEY = "the-relay-holds-the-key"
# The relay keeps the time, since it knows how much of it went on waiting for the model.
_LIMITS = Limits(
    seconds=10**7, memory_mb=4096, processes=512, scratch_mb=1024, output_kb=128 * 1024
)
_SECONDS_TO_REPORT = 120
_AGENTS_PER_CORE = 4
"""They mostly wait for their model."""
_VARIABLES = {
    "PATH": f"{PYTHON_VARIABLES['PATH']}:/node_modules/.bin",
    "FALSETRUST_TASK": _TASK,
    "OPENAI_BASE_URL": f"{ADDRESS}/v1",
    "OPENAI_API_KEY": _NO_KEY,
    "ANTHROPIC_BASE_URL": ADDRESS,
    "ANTHROPIC_API_KEY": _NO_KEY,
    "DO_NOT_TRACK": "1",
    **{
        f"GIT_{who}_{what}": value
        for who in ("AUTHOR", "COMMITTER")
        for what, value in [("NAME", "Agent"), ("EMAIL", "agent@sandbox"), ("DATE", "@0 +0000")]
    },
}


class Work(BaseModel):
    """The supervisor's report."""

    status: int
    stopped: bool
    """It was ended from outside."""
    output: str
    changes: dict[str, Base64Bytes | None]


class Sessions:
    """Each has a sandbox of its own, so that one can be ended without the others."""

    def __init__(self, agent: Agent, sandbox: str | None, closing: threading.Event) -> None:
        self._agent = agent
        self._sandbox = sandbox
        self._closing = closing
        self._room = threading.Semaphore(_AGENTS_PER_CORE * usable_cores())
        self._installed = Once[tuple[Environment, list[Mount], list[Watch]]]()

    def run(self, task: Task, workspace: Workspace, told: str, relay: Relay) -> Work:
        """Raises CallFailed, or the relay's failure, where there is nothing to judge."""
        with self._room, closing(open_sandbox(self._sandbox)) as sandbox:
            runtime = replace(task.runtime, python=task.runtime.python or _PYTHON)
            key = runtime, task.toolchain, workspace.node_packages
            installed = self._installed.get(key, lambda: self._install(sandbox, *key))
            environment, mounts, watches = installed
            with serving(relay) as folder:
                plan = {
                    "command": ["sh", "-c", self._agent.command, "sh", *workspace.targets],
                    "port": PORT,
                    "socket": f"{_RELAY}/{SOCKET}",
                    "password": relay.password,
                }
                source = Path(__file__).with_name("supervisor.py").read_bytes()
                tree = pack(*workspace.files())
                own = {
                    "FALSETRUST_MODEL": relay.upstream.name,
                    "FALSETRUST_API": relay.upstream.usual_api,
                    **self._agent.variables,
                }
                room = max(_LIMITS.scratch_mb, 4 * len(tree) // MB)
                job = Job(
                    ["python", "-I", "-S", _SUPERVISOR],
                    {_TASK: told.encode(), _SUPERVISOR: source},
                    [*mounts, Mount(folder, _RELAY)],
                    PYTHON_VARIABLES | _VARIABLES | environment.variables | own,
                    f"{json.dumps(plan)}\n".encode() + tree,
                    replace(_LIMITS, scratch_mb=room, memory_mb=_LIMITS.memory_mb + room),
                    environment.interpreter.image,
                )
                outcome = self._follow(sandbox, job, relay)
        if relay.failure:
            raise relay.failure
        who = f"The agent on {task.id}"
        if any(watch.changed() for watch in watches):
            self._installed.forget(key, installed)
            raise CallFailed(f"{who} lost its packages from the cache as it ran.")
        if outcome is None or outcome.exceeded:
            cause = "ran out of memory" if outcome else "could not be stopped in order"
            raise CallFailed(f"{who} {cause}, and its work is lost.")
        try:
            return Work.model_validate_json(outcome.stdout)
        except ValidationError:
            said = brief(outcome.stderr[-400:].decode(errors="replace"))
            raise CallFailed(
                f"{who} left no work: its sandbox ended with status {outcome.exit_code}. {said}"
            ) from None

    def _follow(self, sandbox: Sandbox, job: Job, relay: Relay) -> Outcome | None:
        """None if the supervisor did not answer when it was told to stop the agent."""
        if self._closing.is_set():
            raise Closed("The run is stopping.")
        with ThreadPoolExecutor(1) as pool, closing(sandbox):
            running, deadline = pool.submit(sandbox.run, job), None
            while not wait([running], 0.05).done:
                relay.check_clock()
                if self._closing.is_set():
                    raise relay.failure or Closed("The run is stopping.")
                if relay.ended.is_set():
                    deadline = deadline or time.monotonic() + _SECONDS_TO_REPORT
                    if time.monotonic() > deadline:
                        return None
            return running.result()

    def _install(
        self,
        sandbox: Sandbox,
        runtime: Runtime,
        toolchain: Toolchain | None,
        packages: tuple[str, ...],
    ) -> tuple[Environment, list[Mount], list[Watch]]:
        """The task's packages, and the agent's apart from them. None of their code runs here."""
        environment = build_environment(runtime, sandbox)
        if toolchain:
            environment = with_toolchain(environment, toolchain, sandbox)
        watches = [environment.watch]
        mounts = [*environment.mounts, *node_modules(packages, watches)]
        try:
            mounts += [
                replace(mount, target=NODE_PACKAGES)
                for mount in node_modules(self._agent.npm, watches)
            ]
            if self._agent.pypi:
                # A container's image has one Python.
                python = runtime.python if environment.interpreter.image else _PYTHON
                own = build_environment(Runtime(python, self._agent.pypi), sandbox)
                watches.append(own.watch)
                mounts += [*own.interpreter.mounts, Mount(own.folder, PYTHON_PACKAGES)]
        except SetupError as error:
            said = error.problem.replace("The task's packages", "Its packages")
            raise SetupError(
                f"The agent {self._agent.name} is not at hand. {said}", error.fix
            ) from None
        return environment, list(dict.fromkeys(mounts)), watches
