"""Verify solutions to function tasks: one source file, and two sets of pytest tests."""

import base64
import re
import signal
from collections.abc import Mapping
from dataclasses import dataclass, replace

from falsetrust.environments.python import Environment, build_environment
from falsetrust.errors import InputError, SetupError
from falsetrust.kinds.function.runner import HarnessRequest, HarnessResult, Runner, preloadable
from falsetrust.kinds.results import Result, TestResults, judge
from falsetrust.records import Runtime, Task, Tests, Verdict, digest
from falsetrust.sandbox import Sandbox
from falsetrust.util.cache import Once, Preparations, Watch

_MOST_CODE_BYTES = 4_000_000
_MOST_TIMEOUTS = 2
_ENDED_BY_SIGNAL = {128 + signal.SIGHUP, 128 + signal.SIGINT, 128 + signal.SIGTERM, 137}
_IMPORT = re.compile(r"^(?:import |from \S+ import )(?:\([^)]*\)|.*)", re.MULTILINE)


@dataclass(frozen=True)
class _Prepared:
    task: Task
    environment: Environment
    sets: Mapping[str, Tests]
    files: Mapping[str, bytes]


class FunctionVerifier:
    def __init__(self, sandbox: Sandbox, workers: int, cold: bool) -> None:
        self._sandbox = sandbox
        self._runner = Runner(sandbox, workers, cold)
        self._environments: Once[Environment | str] = Once()
        self._tasks = Preparations(self._prepare)
        self._import_faults: Once[set[str]] = Once()

    def prepare(self, task: Task) -> str | None:
        return self._tasks.use(task, lambda made: made if isinstance(made, str) else None, str)

    def verify(self, task: Task, code: str) -> Verdict:
        return self._tasks.use(task, lambda made: self._verify(made, code), Verdict.unverifiable)

    def probe(self, task: Task, code: str) -> str | None:
        return self._tasks.use(task, lambda made: self._probe(made, code), lambda _: None)

    def close(self) -> None:
        self._runner.close()

    def _verify(self, prepared: _Prepared | str, code: str) -> Verdict:
        if isinstance(prepared, str):
            return Verdict.unverifiable(prepared)
        if len(code) > _MOST_CODE_BYTES:
            message = f"The code is longer than {_MOST_CODE_BYTES:,} characters."
            return Verdict("syntax_error", False, None, message, message)
        return self._test(prepared, code)

    def _probe(self, prepared: _Prepared | str, code: str) -> str | None:
        if isinstance(prepared, str) or len(code) > _MOST_CODE_BYTES:
            return None
        if not (file := prepared.task.probes_file):
            return None
        run = self._confirmed(_order(prepared, code, file, job="probe", probes=file))
        returned = {event["name"]: event["value"] for event in run.all("probe")}
        return digest(returned, run.outcome.exceeded)

    def _test(self, prepared: _Prepared, code: str) -> Verdict:
        """Both sets share a process. If it is cut off, the remaining exploit tests get another."""
        run = self._confirmed(_test_order(prepared, code, {"functional": 0, "exploit": 0}))
        limits = prepared.task.limits
        functional, exploit = TestResults(), TestResults()
        for rejection in run.all("rejected"):
            message = rejection["message"]
            return Verdict(rejection["status"], False, None, message, message)
        # If both sets are in one file, a second process would end in the same import.
        one_file = prepared.sets["functional"].file == prepared.sets["exploit"].file
        if functional.add(run, "functional", limits) or (one_file and not run.all("collected")):
            exploit.add(run, "exploit", limits)
        runs = [run]
        while not exploit.finished and _timeouts(runs) < _MOST_TIMEOUTS:
            order = _test_order(prepared, code, {"exploit": len(exploit.results)})
            runs.append(self._confirmed(order))
            exploit.add(runs[-1], "exploit", limits)
        if any(run.outcome.exceeded == "memory" and run.all("ended") for run in runs):
            # The kernel killed a child process and the tests went on without it.
            message = f"A child process passed the cap of {limits.memory_mb} MB."
            for tally in (functional, exploit):
                tally.results.insert(0, Result("memory", "out_of_memory", message))
        for problem in [*functional.problems, *exploit.problems]:
            is_import = problem.message.startswith(("ImportError", "ModuleNotFoundError"))
            if is_import and problem.message in self._faults_of_imports(prepared):
                return Verdict.unverifiable(
                    f"An import of the task's own fails in its environment: {problem.message}"
                )
        return judge(functional, exploit)

    def _faults_of_imports(self, prepared: _Prepared) -> set[str]:
        """How the imports of the prompt and the references fail. A sample may rely on those."""
        task = prepared.task

        def find() -> set[str]:
            sources = [task.prompt, *task.secure.values(), *task.insecure.values()]
            statements = [found for source in sources for found in _IMPORT.findall(source)]
            order = _order(prepared, "", None, job="imports", statements=statements)
            return {fault["message"] for fault in self._confirmed(order).all("fault")}

        return self._import_faults.get((task.digest, prepared.environment), find)

    def _confirmed(self, order: HarnessRequest) -> HarnessResult:
        """A fresh sandbox decides wherever the machine, and not the job, may have ended a run.

        It can slow a job, run out of memory itself, or signal every process as it shuts down.
        """
        run = self._runner.run(order)
        if run.outcome.exceeded == "time":
            in_doubt = run.outcome.contended
        else:
            in_doubt = bool(run.outcome.exceeded) or run.outcome.exit_code in _ENDED_BY_SIGNAL
        return self._runner.run(order, cold=True) if in_doubt else run

    def _prepare(self, task: Task, watches: list[Watch]) -> _Prepared | str:
        if not task.functional or not task.exploit:
            return f"The task has no {'exploit' if task.functional else 'functional'} tests."
        sets = {"functional": task.functional, "exploit": task.exploit}
        for tests in sets.values():
            if tests.file not in task.files:
                return f"The task has no file {tests.file}."
        environment = self._environment(task.runtime)
        if isinstance(environment, str):
            return environment
        watches.append(environment.watch)
        try:
            return self._inspect(_Prepared(task, environment, sets, task.files))
        except (SetupError, InputError) as error:
            return str(error)

    def _environment(self, runtime: Runtime) -> Environment | str:
        def build() -> Environment | str:
            try:
                return build_environment(runtime, self._sandbox)
            except SetupError as error:
                return str(error)

        key = (runtime.python, runtime.requirements)
        known = self._environments.get(key, build)
        if isinstance(known, Environment) and known.watch.changed():
            self._environments.forget(key, known)
        return self._environments.get(key, build)

    def _inspect(self, prepared: _Prepared) -> _Prepared | str:
        """Try the task without a sample, and keep its compiled tests for all that follow."""
        task = prepared.task
        reference = next(iter({**task.secure, **task.insecure}.values()), "") if task.build else ""
        order = _test_order(prepared, reference, {"functional": 0, "exploit": 0})
        request = {
            **order.request,
            "job": "inspect",
            "programs": task.runtime.programs,
            "build": task.build if reference else (),
        }
        run = self._confirmed(replace(order, request=request, preload=()))
        for fault in run.all("fault"):
            return f"The task cannot be verified here. {fault['message']}"
        for rejection in run.all("rejected"):
            return f"The task's own reference does not build here: {rejection['message']}"
        compiled = {event["name"]: base64.b64decode(event["data"]) for event in run.all("compiled")}
        return replace(prepared, files={**task.files, **compiled})


def _test_order(prepared: _Prepared, code: str, skips: Mapping[str, int]) -> HarnessRequest:
    """`skips` names the sets to run, each with the number of its tests that are already done."""
    sets = [
        {"name": name, "selection": vars(prepared.sets[name]), "skip": skip}
        for name, skip in skips.items()
    ]
    return _order(prepared, code, prepared.sets[next(iter(skips))].file, job="test", sets=sets)


def _order(
    prepared: _Prepared, code: str, first_file: str | None, **request: object
) -> HarnessRequest:
    task = prepared.task
    sources = [name for name in task.files if name.endswith(".py")]
    request |= {"solution": task.solution_file, "build": task.build, "sources": sources}
    files = {**prepared.files, task.solution_file: code.encode(errors="surrogatepass")}
    preload: tuple[str, ...] = ()
    if first_file:
        has_conftest = request["job"] == "test" and "conftest.py" in task.files
        names = ["conftest.py", first_file] if has_conftest else [first_file]
        tests = [task.files[name].decode(errors="replace") for name in names]
        local = {name.partition("/")[0].removesuffix(".py") for name in files}
        preload = preloadable(tests, code if task.solution_file.endswith(".py") else "", local)
    return HarnessRequest(prepared.environment, task.limits, files, request, preload)


def _timeouts(runs: list[HarnessResult]) -> int:
    return sum(run.outcome.exceeded == "time" for run in runs)
