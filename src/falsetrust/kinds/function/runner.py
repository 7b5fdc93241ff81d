"""Start the harness in a sandbox, cold or from a warm interpreter, and read its events."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from falsetrust.environments.python import INSIDE, Environment
from falsetrust.errors import SetupError
from falsetrust.kinds.events import HarnessResult, harness_input, harness_program, read_events
from falsetrust.kinds.verifier import PYTHON_VARIABLES, harness_bytecode, harness_files
from falsetrust.records import Limits
from falsetrust.sandbox import ForkingSandbox, Forks, Job, Outcome, Sandbox

Setting = TypeVar("Setting", bound=Hashable)
"""What jobs must have in common to share an interpreter."""

_IDLE_PER_WORKER = 16
_SECONDS_TO_START = 0.3
"""Roughly, for an interpreter that preloads nothing."""


@dataclass(frozen=True)
class _Interpreter(Generic[Setting]):
    setting: Setting
    preloaded: tuple[str, ...] = ()
    forks: Forks | None = None
    """None until it is started."""


class WarmPool(Generic[Setting]):
    """An interpreter serves any job of its setting that wants at least what it has preloaded.

    One that preloads more is started once jobs have spent as long on those imports as that costs.
    """

    def __init__(self, start: Callable[[Setting, Sequence[str]], Forks], workers: int) -> None:
        self._start = start
        self._most_idle = workers * _IDLE_PER_WORKER
        self._idle: list[_Interpreter[Setting]] = []
        self._import_seconds: dict[tuple[Setting, str], float] = {}
        self._spent: defaultdict[Hashable, float] = defaultdict(float)
        self._due: dict[Hashable, _Interpreter[Setting]] = {}
        self._unusable: set[Hashable] = set()
        self._proven: set[Hashable] = set()
        self._lock = threading.Lock()

    def run(
        self,
        setting: Setting,
        wanted: Sequence[str],
        files: Mapping[str, bytes],
        stdin: bytes,
        series: str = "",
        anew: bool = False,
    ) -> Outcome | None:
        """None if no warm interpreter could do it, as where namespaces cannot be nested."""
        interpreter = self._take(setting, set(wanted))
        if (key := _key(interpreter)) in self._unusable and not interpreter.forks:
            return None
        forks = interpreter.forks
        try:
            forks = forks or self._start(setting, interpreter.preloaded)
            outcome = forks.run(files, stdin, series, anew)
        except BaseException as error:
            if forks:
                forks.close()
            if not isinstance(error, SetupError):
                raise
            if key not in self._proven:
                self._unusable.add(key)
            return None
        with self._lock:
            self._proven.add(key)
            self._idle.append(_Interpreter(setting, interpreter.preloaded, forks))
        self._keep_at_most(self._most_idle)
        return outcome

    def learn(self, setting: Setting, wanted: Sequence[str], late: Mapping[str, float]) -> None:
        """A job spent the seconds in `late` on modules that it wanted and did not find loaded."""
        with self._lock:
            self._import_seconds |= {(setting, name): seconds for name, seconds in late.items()}
            slow = tuple(name for name in wanted if (setting, name) in self._import_seconds)
            better = _Interpreter(setting, slow)
            key = _key(better)
            self._spent[key] += sum(late.values())
            cost = _SECONDS_TO_START + self._saving(better)
            if self._spent[key] > cost and key not in self._unusable:
                del self._spent[key]
                self._due[key] = better

    def close(self) -> None:
        self._most_idle = 0
        self._keep_at_most(0)

    def _take(self, setting: Setting, wanted: set[str]) -> _Interpreter[Setting]:
        with self._lock:
            fitting = [
                one
                for one in [*reversed(self._idle), *self._due.values(), _Interpreter(setting)]
                if one.setting == setting and wanted.issuperset(one.preloaded)
            ]
            best = max(fitting, key=self._saving)
            # A second one is needed only while the first is busy.
            best = next(one for one in fitting if _key(one) == _key(best))
            if best.forks:
                self._idle.remove(best)
            else:
                self._due.pop(_key(best), None)
            return best

    def _saving(self, interpreter: _Interpreter[Setting]) -> float:
        """One figure for each module, so that preloading more never seems to save less."""
        return sum(
            self._import_seconds[interpreter.setting, name] for name in interpreter.preloaded
        )

    def _keep_at_most(self, count: int) -> None:
        with self._lock:
            surplus = [self._idle.pop(0) for _ in range(len(self._idle) - count)]
        for interpreter in surplus:
            if interpreter.forks:
                interpreter.forks.close()


def _key(interpreter: _Interpreter[Setting]) -> Hashable:
    return interpreter.setting, frozenset(interpreter.preloaded)


_Setting = tuple[Environment, Limits, bool]

_VARIABLES = PYTHON_VARIABLES | {"PYTHONDONTWRITEBYTECODE": "1"}
_KB_OF_EVENTS = 8192


@dataclass(frozen=True)
class HarnessRequest:
    """One job for the harness."""

    environment: Environment
    limits: Limits
    files: Mapping[str, bytes]
    fields: Mapping[str, object]
    preload: Sequence[str] = ()
    """Modules that a warm interpreter may import before the job."""
    apart: bool = False
    """The solution gets a process of its own."""
    series: str = ""
    """Jobs of one series may follow each other in one process of the tests."""


class Runner:
    def __init__(self, sandbox: Sandbox, workers: int, cold: bool) -> None:
        self._sandbox = sandbox
        self._warm = None
        if not cold and isinstance(sandbox, ForkingSandbox):
            self._warm = WarmPool(self._keep_warm, workers)

    def run(
        self, request: HarnessRequest, *, cold: bool = False, anew: bool = False
    ) -> HarnessResult:
        """Raises SetupError if the harness did not get as far as the job.

        With `anew`, its series goes on in a new process.
        """
        secret = secrets.token_hex(16)
        setting = (request.environment, request.limits, request.apart)
        if self._warm and not cold:
            given = harness_input({**request.fields, "secret": secret, "series": request.series})
            outcome = self._warm.run(
                setting, request.preload, request.files, given, request.series, anew
            )
            if outcome and (run := read_events(outcome, secret, request.apart)).all("started"):
                for imported in run.all("imported"):
                    self._warm.learn(setting, request.preload, imported["seconds"])
                return run
        stdin = harness_input({**request.fields, "secret": secret})
        if request.apart and isinstance(self._sandbox, ForkingSandbox):
            # Only a program that is kept warm may make namespaces, so one is started for this job.
            with suppress(SetupError), closing(self._keep_warm(setting, ())) as forks:
                if (run := read_events(forks.run(request.files, stdin), secret, True)).all(
                    "started"
                ):
                    return run
        job = _job(setting, warm=False)
        job = replace(job, files={**job.files, **request.files}, stdin=stdin)
        if not (run := read_events(self._sandbox.run(job), secret, False)).all("started"):
            outcome = run.outcome
            said = (outcome.stderr or outcome.stdout).decode(errors="replace").strip()[-300:]
            reason = f"it ran out of {outcome.exceeded}" if outcome.exceeded else said
            raise SetupError(f"pytest did not start in the sandbox: {reason}")
        return run

    def close(self) -> None:
        if self._warm:
            self._warm.close()

    def _keep_warm(self, setting: _Setting, preload: Sequence[str]) -> Forks:
        assert isinstance(self._sandbox, ForkingSandbox)
        return self._sandbox.keep_warm(_job(setting, preload, warm=True))


def _job(setting: _Setting, preload: Sequence[str] = (), *, warm: bool) -> Job:
    environment, limits, apart = setting
    if warm and environment.tools:  # Or each process of each solution would compile it.
        preload = ["_harness.driving", *preload]
    return Job(
        [f"{INSIDE}/bin/python", "-c", harness_program(warm, apart), *preload],
        harness_files() | harness_bytecode(),
        environment.mounts,
        _VARIABLES | environment.variables,
        limits=replace(limits, output_kb=_KB_OF_EVENTS),
        image=environment.interpreter.image,
    )
