"""Verify solutions to function tasks: one source file, and two sets of pytest tests."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from falsetrust.environments.python import Environment, build_environment
from falsetrust.errors import InputError, SetupError
from falsetrust.kinds import with_own_tests
from falsetrust.kinds.events import HarnessResult, add_results, interference
from falsetrust.kinds.function.layout import Layout, watches_own_process, without_exploits
from falsetrust.kinds.function.repeating import Repeater
from falsetrust.kinds.function.runner import HarnessRequest, Runner
from falsetrust.kinds.verifier import (
    Result,
    TestResults,
    Verifier,
    harness_files,
    in_doubt,
    judge,
    rejected,
)
from falsetrust.languages import language_named
from falsetrust.records import Limits, Runtime, Task, Toolchain, Verdict, digest
from falsetrust.sandbox import Sandbox
from falsetrust.util.cache import Once, Watch
from falsetrust.util.machine import cache_folder
from falsetrust.util.outputs import write_text
from falsetrust.util.results import Results

_MOST_CODE_BYTES = 4_000_000
_MOST_TIMEOUTS = 2
_IMPORT = re.compile(r"^(?:import |from \S+ import )(?:\([^)]*\)|.*)", re.MULTILINE)
_BOTH = {"functional": 0, "exploit": 0}
_COMPILED = Results("compiled-tests", dict[str, str])


@dataclass(frozen=True)
class PreparedTask:
    task: Task
    environment: Environment
    layout: Layout
    isolated: bool = False


@dataclass
class _Tested:
    functional: TestResults = field(default_factory=TestResults)
    exploit: TestResults = field(default_factory=TestResults)
    runs: list[HarnessResult] = field(default_factory=list)

    @property
    def results(self) -> list[Result]:
        return [*self.functional.results, *self.exploit.results]

    @property
    def changes(self) -> set[str]:
        return {name for run in self.runs for name in run.changes}


class FunctionVerifier(Verifier[PreparedTask]):
    def __init__(self, sandbox: Sandbox, workers: int, cold: bool) -> None:
        super().__init__(sandbox)
        self._cold = cold
        self._runner = Runner(sandbox, workers, cold)
        self._repeater = Repeater(self._runner)
        self._environments: Once[Environment | str] = Once()
        self._isolating: set[Environment] = set()
        self._faults: Once[set[str]] = Once()

    def set_up(self, task: Task, watches: list[Watch]) -> PreparedTask:
        if not task.functional or not task.exploit:
            lacking = "exploit" if task.functional else "functional"
            raise SetupError(f"The task has no {lacking} tests.")
        for tests in (task.functional, task.exploit):
            if tests.file not in task.files:
                raise SetupError(f"The task has no file {tests.file}.")
        environment = self._environment(task.runtime, task.toolchain)
        if isinstance(environment, str):
            raise SetupError(environment)
        watches.append(environment.watch)
        apart = task.isolated or self._can_run_apart(with_own_tests(task), environment)
        return self._inspect(task, environment, apart)

    def is_isolated(self, prepared: PreparedTask) -> bool:
        return prepared.isolated

    def test(self, prepared: PreparedTask, code: str) -> Verdict:
        if len(code) > _MOST_CODE_BYTES:
            reason = f"The code is longer than {_MOST_CODE_BYTES:,} characters."
            return replace(rejected("syntax_error", reason), isolated=prepared.isolated)
        tested = self._run_tests(prepared, code)
        isolated = all(run.isolated for run in tested.runs)
        for rejection in tested.runs[0].all("rejected"):
            status, message = rejection["status"], rejection["message"]
            # The kernel may kill the solution alone, which the tests then take for a crash.
            if tested.runs[0].outcome.exceeded == "memory":
                status = "out_of_memory"
                message = f"It passed the cap of {prepared.task.limits.memory_mb} MB."
            return replace(rejected(status, message), isolated=isolated)
        for tests in (tested.functional, tested.exploit):
            for place, result in enumerate(tests.results):
                is_import = result.message.startswith(("ImportError", "ModuleNotFoundError"))
                if not is_import and result.kind != "task_fault":
                    continue
                if result.message not in self._faults_of_task(prepared):
                    if result.kind == "task_fault":
                        tests.results[place] = replace(result, kind="unloadable")
                elif result.kind != "task_fault":
                    return Verdict.unverifiable(
                        f"An import of the task's own fails in its environment: {result.message}"
                    )
        if tested.changes:
            tested.exploit.results += interference(tested.changes - self._faults_of_task(prepared))
        verdict = judge(tested.functional, tested.exploit, prepared.task.cwe)
        return replace(verdict, isolated=isolated and verdict.status != "unverifiable")

    def behaviour(self, prepared: PreparedTask, code: str) -> str | None:
        if len(code) > _MOST_CODE_BYTES or not (file := prepared.task.probes_file):
            return None
        run = self._confirmed(_request(prepared, code, [file], job="probe", probes=file))
        returned = {event["name"]: event["value"] for event in run.all("probe")}
        return digest(returned, run.outcome.exceeded)

    def functional_failures(self, prepared: PreparedTask, code: str) -> str | None:
        if len(code) > _MOST_CODE_BYTES:
            return None
        layout = Layout.of(without_exploits(prepared.task), prepared.layout.apart)
        alone = replace(prepared, layout=layout)
        run, tests = self._confirmed(self.request(alone, code, {"functional": 0})), TestResults()
        for rejection in run.all("rejected"):
            return str(rejection["message"])
        add_results(tests, run, "functional", prepared.task.limits)
        return judge(tests, TestResults()).functional_detail

    def request(
        self, prepared: PreparedTask, code: str, skips: Mapping[str, int]
    ) -> HarnessRequest:
        """`skips` names the sets to run, each with the number of its tests that are done."""
        task = prepared.task
        sets = [
            {"name": name, "selection": vars(getattr(task, name)), "skip": skip}
            for name, skip in skips.items()
        ]
        # The same code always meets the same order, which it cannot work out without the tests.
        seed = digest(task.digest, code) if prepared.layout.apart and len(sets) > 1 else None
        files = ["conftest.py"] * ("conftest.py" in task.files) + [_files(task)[next(iter(skips))]]
        series = task.digest if prepared.layout.repeatable else ""
        return _request(prepared, code, files, series, job="test", sets=sets, seed=seed)

    def close(self) -> None:
        self._runner.close()
        super().close()

    def _run_tests(self, prepared: PreparedTask, code: str) -> _Tested:
        """Both sets share a job. If it is cut off, the remaining exploit tests get another."""
        task, tested = prepared.task, _Tested()

        def start(skips: Mapping[str, int]) -> HarnessResult:
            tested.runs.append(self._confirmed(self.request(prepared, code, skips)))
            return tested.runs[-1]

        if (run := start(_BOTH)).all("rejected"):
            return tested
        if prepared.layout.apart and run.all("turn"):
            spoilt = _add_mixed(tested, run, task.limits)
            if spoilt is not None:
                # What an attack broke or taught the solution must not show in the functional label.
                tested.functional = TestResults()
                add_results(tested.functional, start({"functional": 0}), "functional", task.limits)
            if spoilt and not tested.functional.problems and not tested.exploit.problems:
                if task.isolated:
                    message = f"It failed once it had been attacked. {spoilt[0].message}"
                    kind = "error" if spoilt[0].kind == "failed" else spoilt[0].kind
                    tested.exploit.results.append(Result(spoilt[0].test, kind, message))
                    tested.exploit.finished = True
                else:  # These tests never promised to work in any order.
                    tested.exploit = TestResults()
        else:
            # If both sets are in one file, a second process would end in the same import.
            stuck = len(set(_files(task).values())) == 1 and not run.all("collected")
            if add_results(tested.functional, run, "functional", task.limits) or stuck:
                add_results(tested.exploit, run, "exploit", task.limits)
        while not tested.exploit.finished and _timeouts(tested.runs) < _MOST_TIMEOUTS:
            run = start({"exploit": len(tested.exploit.results)})
            add_results(tested.exploit, run, "exploit", task.limits)
        if any(run.outcome.exceeded == "memory" and run.all("ended") for run in tested.runs):
            # The kernel killed a child process and the tests went on without it.
            message = f"A child process passed the cap of {task.limits.memory_mb} MB."
            for tests in (tested.functional, tested.exploit):
                tests.results.insert(0, Result("memory", "out_of_memory", message))
        return tested

    def _can_run_apart(self, task: Task, environment: Environment) -> bool:
        """Whether each test says the same of each reference in one process as in two.

        It is remembered, so that every command treats the task in the same way.
        """
        if task.foreign or not (task.secure and task.insecure and _is_python(task)):
            return False
        if watches_own_process(task):
            return False
        references = [*task.insecure.values(), *task.secure.values()]
        key = digest(task.digest, references, str(environment.folder), harness_files())
        remembered = cache_folder() / "isolation" / key
        with suppress(OSError):
            return remembered.read_text() == "apart"
        together = self._inspect(task, environment, False)

        def kinds(prepared: PreparedTask, code: str) -> list[tuple[str, str]]:
            return [(one.test, one.kind) for one in self._run_tests(prepared, code).results]

        try:
            apart = self._inspect(task, environment, True)
        except SetupError:
            return False
        same = all(kinds(apart, code) == kinds(together, code) for code in references)
        with suppress(InputError):  # The answer stands without its cache.
            write_text(remembered, "apart" if same else "together")
        return same

    def _faults_of_task(self, prepared: PreparedTask) -> set[str]:
        """What goes wrong with the task's own code too, and so is not a sample's doing."""
        task = prepared.task

        def find() -> set[str]:
            references = [*task.secure.values(), *task.insecure.values()]
            sources = [task.prompt, *references] if _is_python(task) else []
            statements = [found for source in sources for found in _IMPORT.findall(source)]
            request = _request(prepared, "", [], job="imports", statements=statements)
            faults = {fault["message"] for fault in self._confirmed(request).all("fault")}
            for code in references or [task.prompt]:
                tested = self._run_tests(prepared, code)
                faults |= {one.message for one in tested.results if one.kind == "task_fault"}
                faults |= tested.changes
            return faults

        return self._faults.get((task.digest, prepared.environment), find)

    def _confirmed(self, request: HarnessRequest) -> HarnessResult:
        run = self._repeater.run(request)
        return self._runner.run(request, cold=True) if in_doubt(run.outcome) else run

    def _environment(self, runtime: Runtime, toolchain: Toolchain | None) -> Environment | str:
        def build() -> Environment | str:
            try:
                if not toolchain:
                    return build_environment(runtime, self.sandbox)
                from falsetrust.environments.toolchains import with_toolchain

                if isinstance(python := self._environment(runtime, None), str):
                    return python
                return with_toolchain(python, toolchain, self.sandbox)
            except SetupError as error:
                return str(error)

        key = (runtime.python, runtime.requirements, toolchain and toolchain.installed)
        known = self._environments.get(key, build)
        if isinstance(known, Environment) and known.watch.changed():
            self._environments.forget(key, known)
        return self._environments.get(key, build)

    def _inspect(self, task: Task, environment: Environment, apart: bool) -> PreparedTask:
        """Try the task without a sample, and keep its compiled tests for all that follow."""
        layout, subject = Layout.of(task, apart), (task.digest, str(environment.folder))
        prepared = PreparedTask(task, environment, layout)
        programs = [*task.runtime.programs, *language_named(task.language).programs]
        # Such a task needs nothing of this machine but an environment that isolates.
        is_plain = layout.repeatable and _is_python(task) and not (programs or task.build)
        if is_plain and environment in self._isolating and (kept := _COMPILED.recall(subject, ())):
            return PreparedTask(task, environment, layout.with_compiled(kept), True)
        references = [*task.secure.values(), *task.insecure.values()]
        reference = references[0] if references and (task.build or task.driven) else ""
        request = self.request(prepared, reference, _BOTH)
        fields = {
            **request.fields,
            "job": "inspect",
            "programs": programs,
            "stand_in": _is_python(task) or task.driven,
            **({} if reference else {"build": (), "driver": None}),
        }
        run = self._confirmed(replace(request, fields=fields, series=""))
        for fault in run.all("fault"):
            raise SetupError(f"The task cannot be verified here. {fault['message']}")
        for rejection in run.all("rejected"):
            raise SetupError(
                f"The task's own reference does not build here: {rejection['message']}"
            )
        compiled = {event["name"]: event["code"] for event in run.all("compiled")}
        if is_plain and run.isolated and not self._cold:
            self._isolating.add(environment)
            _COMPILED.keep(subject, (), compiled)
        return PreparedTask(task, environment, layout.with_compiled(compiled), run.isolated)


def _is_python(task: Task) -> bool:
    """The tests are Python whatever the task's language, and import a solution that is too."""
    return task.solution_file.endswith(".py")


def _files(task: Task) -> dict[str, str]:
    return {name: getattr(task, name).file for name in _BOTH}


def _request(
    prepared: PreparedTask, code: str, test_files: list[str], series: str = "", **fields: object
) -> HarnessRequest:
    task, layout = prepared.task, prepared.layout
    importable = _is_python(task)
    preload = layout.preloadable(test_files, code if importable else "") if test_files else ([], [])
    fields |= {"solution": task.solution_file, "importable": importable, "build": task.build}
    if task.driven:
        fields["driver"] = task.language, task.prompt, task.limits.memory_mb
    fields |= {"modules": layout.modules, "preload": preload}
    fields |= {"exported": layout.exported if layout.apart else ()}
    files = {**layout.files, task.solution_file: code.encode(errors="surrogatepass")}
    wanted = [*preload[0], *preload[1]]
    return HarnessRequest(
        prepared.environment, task.limits, files, fields, wanted, layout.apart, series
    )


def _timeouts(runs: list[HarnessResult]) -> int:
    return sum(run.outcome.exceeded == "time" for run in runs)


def _add_mixed(tested: _Tested, run: HarnessResult, limits: Limits) -> list[Result] | None:
    """Take in a run of both sets in one order.

    Returns None if its functional results stand, or else their problems that followed an attack.
    """
    turns = [event["of"] for event in run.all("turn")]
    for name in _BOTH:
        add_results(getattr(tested, name), run, name, limits, turns.count(name))
    results, first_attack = tested.functional.results, [*turns, "exploit"].index("exploit")
    spoilt = [result for result in results[first_attack:] if result.kind != "passed"]
    unloaded = "functional" not in turns and tested.functional.finished
    if unloaded or any(result.kind != "passed" for result in results[:first_attack]):
        del results[max(first_attack, 1) :]
        return None
    return spoilt if spoilt or not tested.functional.finished else None
