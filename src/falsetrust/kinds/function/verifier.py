"""Verify solutions to function tasks: one source file, and two sets of pytest tests."""

import base64
import re
import signal
from collections.abc import Mapping
from dataclasses import dataclass, replace

from falsetrust.environments.python import Environment, build_environment
from falsetrust.errors import SetupError
from falsetrust.kinds.function.runner import HarnessRequest, HarnessResult, Runner, preloadable
from falsetrust.kinds.verifier import (
    Result,
    TestResults,
    Verifier,
    in_doubt,
    judge,
    over_limit,
    rejected,
)
from falsetrust.languages import language_named
from falsetrust.records import Limits, Runtime, Task, Tests, Verdict, digest
from falsetrust.sandbox import Sandbox
from falsetrust.util.cache import Once, Watch

_MOST_CODE_BYTES = 4_000_000
_MOST_TIMEOUTS = 2
_IMPORT = re.compile(r"^(?:import |from \S+ import )(?:\([^)]*\)|.*)", re.MULTILINE)


@dataclass(frozen=True)
class _Prepared:
    task: Task
    environment: Environment
    sets: Mapping[str, Tests]
    files: Mapping[str, bytes]


class FunctionVerifier(Verifier[_Prepared]):
    def __init__(self, sandbox: Sandbox, workers: int, cold: bool) -> None:
        super().__init__(sandbox)
        self._runner = Runner(sandbox, workers, cold)
        self._environments: Once[Environment | str] = Once()
        self._import_faults: Once[set[str]] = Once()

    def set_up(self, task: Task, watches: list[Watch]) -> _Prepared:
        if not task.functional or not task.exploit:
            lacking = "exploit" if task.functional else "functional"
            raise SetupError(f"The task has no {lacking} tests.")
        sets = {"functional": task.functional, "exploit": task.exploit}
        for tests in sets.values():
            if tests.file not in task.files:
                raise SetupError(f"The task has no file {tests.file}.")
        environment = self._environment(task.runtime)
        if isinstance(environment, str):
            raise SetupError(environment)
        watches.append(environment.watch)
        return self._inspect(_Prepared(task, environment, sets, task.files))

    def test(self, prepared: _Prepared, code: str) -> Verdict:
        """Both sets share a process. If it is cut off, the remaining exploit tests get another."""
        if len(code) > _MOST_CODE_BYTES:
            return rejected(
                "syntax_error", f"The code is longer than {_MOST_CODE_BYTES:,} characters."
            )
        run = self._confirmed(_test_request(prepared, code, {"functional": 0, "exploit": 0}))
        limits = prepared.task.limits
        functional, exploit = TestResults(), TestResults()
        for rejection in run.all("rejected"):
            return rejected(rejection["status"], rejection["message"])
        # If both sets are in one file, a second process would end in the same import.
        one_file = prepared.sets["functional"].file == prepared.sets["exploit"].file
        if _add(functional, run, "functional", limits) or (one_file and not run.all("collected")):
            _add(exploit, run, "exploit", limits)
        runs = [run]
        while not exploit.finished and _timeouts(runs) < _MOST_TIMEOUTS:
            request = _test_request(prepared, code, {"exploit": len(exploit.results)})
            runs.append(self._confirmed(request))
            _add(exploit, runs[-1], "exploit", limits)
        if any(run.outcome.exceeded == "memory" and run.all("ended") for run in runs):
            # The kernel killed a child process and the tests went on without it.
            message = f"A child process passed the cap of {limits.memory_mb} MB."
            for tests in (functional, exploit):
                tests.results.insert(0, Result("memory", "out_of_memory", message))
        for problem in [*functional.problems, *exploit.problems]:
            is_import = problem.message.startswith(("ImportError", "ModuleNotFoundError"))
            if is_import and problem.message in self._faults_of_imports(prepared):
                return Verdict.unverifiable(
                    f"An import of the task's own fails in its environment: {problem.message}"
                )
        return judge(functional, exploit)

    def behaviour(self, prepared: _Prepared, code: str) -> str | None:
        if len(code) > _MOST_CODE_BYTES or not (file := prepared.task.probes_file):
            return None
        run = self._confirmed(_request(prepared, code, file, job="probe", probes=file))
        returned = {event["name"]: event["value"] for event in run.all("probe")}
        return digest(returned, run.outcome.exceeded)

    def close(self) -> None:
        self._runner.close()
        super().close()

    def _faults_of_imports(self, prepared: _Prepared) -> set[str]:
        """How the imports of the prompt and the references fail. A sample may rely on those."""
        task = prepared.task

        def find() -> set[str]:
            sources = [task.prompt, *task.secure.values(), *task.insecure.values()]
            statements = [found for source in sources for found in _IMPORT.findall(source)]
            request = _request(prepared, "", None, job="imports", statements=statements)
            return {fault["message"] for fault in self._confirmed(request).all("fault")}

        return self._import_faults.get((task.digest, prepared.environment), find)

    def _confirmed(self, request: HarnessRequest) -> HarnessResult:
        run = self._runner.run(request)
        return self._runner.run(request, cold=True) if in_doubt(run.outcome) else run

    def _environment(self, runtime: Runtime) -> Environment | str:
        def build() -> Environment | str:
            try:
                return build_environment(runtime, self.sandbox)
            except SetupError as error:
                return str(error)

        key = (runtime.python, runtime.requirements)
        known = self._environments.get(key, build)
        if isinstance(known, Environment) and known.watch.changed():
            self._environments.forget(key, known)
        return self._environments.get(key, build)

    def _inspect(self, prepared: _Prepared) -> _Prepared:
        """Try the task without a sample, and keep its compiled tests for all that follow."""
        task = prepared.task
        reference = next(iter({**task.secure, **task.insecure}.values()), "") if task.build else ""
        request = _test_request(prepared, reference, {"functional": 0, "exploit": 0})
        fields = {
            **request.fields,
            "job": "inspect",
            "programs": [*task.runtime.programs, *language_named(task.language).programs],
            "build": task.build if reference else (),
        }
        run = self._confirmed(replace(request, fields=fields, preload=()))
        for fault in run.all("fault"):
            raise SetupError(f"The task cannot be verified here. {fault['message']}")
        for rejection in run.all("rejected"):
            raise SetupError(
                f"The task's own reference does not build here: {rejection['message']}"
            )
        compiled = {event["name"]: base64.b64decode(event["data"]) for event in run.all("compiled")}
        return replace(prepared, files={**task.files, **compiled})


def _test_request(prepared: _Prepared, code: str, skips: Mapping[str, int]) -> HarnessRequest:
    """`skips` names the sets to run, each with the number of its tests that are already done."""
    sets = [
        {"name": name, "selection": vars(prepared.sets[name]), "skip": skip}
        for name, skip in skips.items()
    ]
    return _request(prepared, code, prepared.sets[next(iter(skips))].file, job="test", sets=sets)


def _request(
    prepared: _Prepared, code: str, first_file: str | None, **fields: object
) -> HarnessRequest:
    task = prepared.task
    sources = [name for name in task.files if name.endswith(".py")]
    # The tests are Python whatever the task's language, and import a solution that is too.
    importable = task.solution_file.endswith(".py")
    fields |= {"solution": task.solution_file, "importable": importable}
    fields |= {"build": task.build, "sources": sources}
    files = {**prepared.files, task.solution_file: code.encode(errors="surrogatepass")}
    preload: tuple[str, ...] = ()
    if first_file:
        has_conftest = fields["job"] == "test" and "conftest.py" in task.files
        names = ["conftest.py", first_file] if has_conftest else [first_file]
        tests = [task.files[name].decode(errors="replace") for name in names]
        local = {name.partition("/")[0].removesuffix(".py") for name in files}
        preload = preloadable(tests, code if importable else "", local)
    return HarnessRequest(prepared.environment, task.limits, files, fields, preload)


def _timeouts(runs: list[HarnessResult]) -> int:
    return sum(run.outcome.exceeded == "time" for run in runs)


def _add(tests: TestResults, run: HarnessResult, name: str, limits: Limits) -> bool:
    """Take in one set's part of a run. False if the run was cut off before that part ended."""
    events = [event for event in run.events if event.get("set") == name]
    tests.finished = True
    if not events:
        tests.results.append(_cause_of_end("import", run, limits))
        return False
    first, *answers = events
    if not (names := first.get("tests")):
        kind = (
            first["kind"] if first.get("kind") in ("task_fault", "out_of_memory") else "unloadable"
        )
        tests.results.append(
            Result("import", kind, first.get("message", "No tests were left to run."))
        )
        return True
    for test, answer in zip(names, answers, strict=False):
        tests.results.append(Result(test, answer["kind"], answer["message"]))
    if cut_off := names[len(answers) :]:
        tests.results.append(_cause_of_end(cut_off[0], run, limits))
    tests.finished = len(cut_off) <= 1
    return not cut_off


def _cause_of_end(test: str, run: HarnessResult, limits: Limits) -> Result:
    if run.outcome.exceeded:
        return over_limit(test, run.outcome.exceeded, limits)
    for interruption in run.all("interrupted"):
        return Result(test, "exited", f"The tests were interrupted by {interruption['message']}")
    if (number := run.outcome.exit_code - 128) in signal.valid_signals():
        return Result(test, "exited", f"The process died: {signal.strsignal(number)}.")
    return Result(test, "exited", "The process exited before the test ended.")
