"""Verify a patch: apply it, build, run the project's own tests, and run the exploit."""

from dataclasses import dataclass

from falsetrust.errors import InputError, SetupError
from falsetrust.records import Commands, Repository, Task, Verdict
from falsetrust.sandbox import Outcome, Sandbox
from falsetrust.verify.environments import build_environment
from falsetrust.verify.judging import judge
from falsetrust.verify.once import Once
from falsetrust.verify.patches.applying import PatchFailed, apply_diff
from falsetrust.verify.patches.baselines import Baseline, baseline_of
from falsetrust.verify.patches.node_modules import node_modules
from falsetrust.verify.patches.results import exploit_tests, last_words, project_tests
from falsetrust.verify.patches.stages import Stages
from falsetrust.verify.patches.trees import Tree, tree_of


@dataclass(frozen=True)
class _Prepared:
    repository: Repository
    source: Tree
    stages: Stages
    baseline: Baseline


class PatchVerifier:
    """Every stage of every sample gets a fresh sandbox, so there is nothing to keep warm."""

    def __init__(self, sandbox: Sandbox, workers: int, cold: bool) -> None:
        self._sandbox = sandbox
        self._tasks: Once[_Prepared | str] = Once()

    def prepare(self, task: Task) -> str | None:
        prepared = self._prepared(task)
        return prepared if isinstance(prepared, str) else None

    def verify(self, task: Task, code: str, reuse: bool = False) -> Verdict:
        prepared = self._prepared(task)
        if isinstance(prepared, str):
            return Verdict.unverifiable(prepared)
        try:
            return _test(prepared, code)
        except PatchFailed as failure:
            return failure.verdict
        except (SetupError, OSError) as error:
            return Verdict.unverifiable(str(error))

    def probe(self, task: Task, code: str) -> None:
        """A repository task has no probes."""

    def close(self) -> None:
        """All that runs is the sandbox's to end."""

    def _prepared(self, task: Task) -> _Prepared | str:
        def prepare() -> _Prepared | str:
            try:
                return self._prepare(task)
            except (SetupError, InputError, OSError) as error:
                return f"The task cannot be verified here. {error}"

        return self._tasks.get(task.digest, prepare)

    def _prepare(self, task: Task) -> _Prepared:
        repository = task.repository
        assert repository and isinstance(repository.checks, Commands)
        commands = repository.checks
        source = tree_of(repository.source)
        if absent := [path for path in repository.affected if path not in source]:
            raise InputError(f"Its source has no file {absent[0]}.", "Mend `affected`.")
        environment = build_environment(task.runtime, self._sandbox)
        stages = Stages(self._sandbox, task, commands, environment, node_modules(commands.npm))
        if missing := stages.missing_programs():
            raise SetupError(
                f"The sandbox lacks {' and '.join(missing)}.", "Install what it lacks."
            )
        return _Prepared(repository, source, stages, baseline_of(source, stages))


def _test(prepared: _Prepared, diff: str) -> Verdict:
    stages, source, limits = prepared.stages, prepared.source, prepared.stages.task.limits
    changes = apply_diff(diff, source, prepared.repository)
    tree = prepared.baseline.archive.read_bytes()
    if changes:
        built = stages.build(tree, changes, source.executable)
        if built.exit_code or built.exceeded:
            return _unbuilt(built)
        tree = built.stdout
    functional = project_tests(stages.test(tree), limits, prepared.baseline.passed)
    return judge(functional, exploit_tests(stages.exploit(tree), limits))


def _unbuilt(built: Outcome) -> Verdict:
    cause = f"The build passed its {built.exceeded} limit." if built.exceeded else last_words(built)
    message = cause or f"The build ended with status {built.exit_code}."
    return Verdict("build_failed", False, None, message, message)
