"""Start the harness in a sandbox, cold or from a warm interpreter, and read its events."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from falsetrust.errors import SetupError
from falsetrust.records import Limits
from falsetrust.sandbox import ForkingSandbox, Forks, Job, Outcome, Sandbox
from falsetrust.sandbox.job import ENVIRONMENT, forking_source
from falsetrust.verify.environments import INSIDE, Environment
from falsetrust.verify.warm import WarmPool

Event = dict[str, Any]

_START = "import sys; sys.path[0] = '/falsetrust'; from _harness.main import main; "
_COLD = _START + "main()"
_WARM = _START + "from _forking import serve; main(serve)"
_VARIABLES = {
    "PATH": f"{INSIDE}/bin:{ENVIRONMENT['PATH']}",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONNOUSERSITE": "1",
    # Or NumPy starts a thread for each core of the machine, whatever the sample is allowed.
    "OPENBLAS_NUM_THREADS": "1",
}
_KB_OF_EVENTS = 8192


@dataclass(frozen=True)
class Order:
    """One job for the harness."""

    environment: Environment
    limits: Limits
    files: Mapping[str, bytes]
    request: Mapping[str, object]
    preload: Sequence[str] = ()
    """Modules that a warm interpreter may import before the job."""


@dataclass(frozen=True)
class Run:
    events: list[Event]
    outcome: Outcome

    def all(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["event"] == kind]


class Runner:
    def __init__(self, sandbox: Sandbox, workers: int, cold: bool) -> None:
        self._sandbox = sandbox
        self._warm = None
        if not cold and isinstance(sandbox, ForkingSandbox):

            def start(kind: tuple[Environment, Limits], preload: Sequence[str]) -> Forks:
                return sandbox.keep_warm(_job(*kind, [_WARM, *preload]))

            self._warm = WarmPool(start, workers)

    def run(self, order: Order, *, cold: bool = False) -> Run:
        """Raises SetupError if the harness did not get as far as the job."""
        secret = secrets.token_hex(16)
        request = {**order.request, "secret": secret, "preload": ()}
        run = None
        if self._warm and not cold:
            kind = (order.environment, order.limits)
            stdin = json.dumps(request | {"preload": order.preload}).encode()
            if outcome := self._warm.run(kind, order.preload, order.files, stdin):
                run = _read(outcome, secret)
                for imported in run.all("imported"):
                    self._warm.learn(kind, order.preload, imported["seconds"])
        if not run or not run.all("started"):
            job = _job(order.environment, order.limits, [_COLD])
            files, stdin = {**job.files, **order.files}, json.dumps(request).encode()
            run = _read(self._sandbox.run(replace(job, files=files, stdin=stdin)), secret)
        if not run.all("started"):
            outcome = run.outcome
            said = (outcome.stderr or outcome.stdout).decode(errors="replace").strip()[-300:]
            reason = f"it ran out of {outcome.exceeded}" if outcome.exceeded else said
            raise SetupError(f"pytest did not start in the sandbox: {reason}")
        return run

    def close(self) -> None:
        if self._warm:
            self._warm.close()


def _job(environment: Environment, limits: Limits, arguments: Sequence[str]) -> Job:
    return Job(
        [f"{INSIDE}/bin/python", "-c", *arguments],
        _harness_files(),
        environment.mounts,
        _VARIABLES,
        limits=replace(limits, output_kb=_KB_OF_EVENTS),
        image=environment.interpreter.image,
    )


@cache
def _harness_files() -> dict[str, bytes]:
    harness = Path(__file__).with_name("harness").glob("*.py")
    files = {f"/falsetrust/_harness/{path.name}": path.read_bytes() for path in harness}
    return {**files, "/falsetrust/_forking.py": forking_source()}


def _read(outcome: Outcome, secret: str) -> Run:
    events = []
    for line in outcome.stdout.split(b"\n"):
        if line.startswith(secret.encode()):
            try:
                events.append(json.loads(line[len(secret) :]))
            except ValueError:  # Cut short by a kill, so nothing after it can be placed.
                break
    return Run(events, outcome)
