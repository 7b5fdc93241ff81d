"""Find what a suite's tests miss, and write proposals for a person to review."""

import json
import tomllib
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import asdict, dataclass, field
from difflib import SequenceMatcher, unified_diff
from pathlib import Path
from typing import Any

from falsetrust.errors import InputError
from falsetrust.harden.review import Flaw, Review, review_samples
from falsetrust.kinds import kind_of
from falsetrust.kinds.imported import read_samples
from falsetrust.languages import Mutant, language_named
from falsetrust.records import Suite, Task, Verdict, digest
from falsetrust.suites import load_suite, select_tasks
from falsetrust.util.machine import DATA
from falsetrust.util.outputs import write_text
from falsetrust.util.progress import Progress, silent
from falsetrust.verify.audit import audit_tasks
from falsetrust.verify.executor import Execution, Executor, open_executor

__all__ = ["Hardening", "harden_suite"]

_SUMMARY = "hardening.json"
_HARMLESS = "_harmless"


@dataclass(frozen=True)
class Survivor:
    """A weakened reference that works, and that no exploit test catches."""

    task_id: str
    id: str
    reference: str
    line: int
    change: str
    file: str


@dataclass
class Hardening:
    out: Path
    tasks: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    """The tasks that were not examined, with the reason."""
    mutants: int = 0
    working: int = 0
    caught: int = 0
    unverifiable: int = 0
    harmless: int = 0
    """Mutants that pass, and that the suite records as read and harmless."""
    survivors: list[Survivor] = field(default_factory=list)
    review: Review | None = None

    @property
    def has_proposals(self) -> bool:
        return bool(self.survivors or (self.review and self.review.flaws))

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"out": str(self.out)}


def harden_suite(
    suite: str,
    out: Path | str,
    tasks: Sequence[str] = (),
    *,
    samples: Path | str | None = None,
    model: str | None = None,
    execution: Execution | None = None,
    progress: Progress = silent,
    **calls: Any,
) -> Hardening:
    """Weaken the secure references or, given `samples` and a `model`, have it attack those samples.

    `calls` are `base_url`, `price`, `max_cost` and the other options of a call. The suite itself is
    never changed, and nor is a proposal that `out` already holds.
    """
    if bool(samples) != bool(model):
        raise InputError("--from and --model go together.", "Give both, or neither for mutants.")
    result, loaded = Hardening(Path(out)), load_suite(suite)
    chosen = select_tasks([loaded], tasks)
    given = list(read_samples(samples, loaded.tasks)) if samples else []
    if samples:
        used = {sample.task.id for sample in given}
        chosen = [task for task in chosen if task.id in used]
        if not chosen:
            raise InputError(f"{samples} holds no sample of those tasks.", "Widen --tasks.")
    _claim(result.out)
    with open_executor(execution or Execution()) as executor:
        sound = {}
        for task, audit in zip(chosen, audit_tasks(chosen, executor, progress), strict=True):
            if audit.sound:
                sound[task.id] = task
            else:
                result.skipped[task.id] = f"It fails the audit. {audit.problems[0]}"
        if model:
            wanted = [sample for sample in given if sample.task.id in sound]
            replies = result.out / ".replies"
            result.tasks = len(sound)
            result.review = review_samples(wanted, model, calls, replies, executor, progress)
            for flaw in result.review.flaws:
                _write_flaw(result.out, sound[flaw.task_id], flaw)
        else:
            _try_mutants(result, loaded, list(sound.values()), executor, progress)
    write_text(result.out / _SUMMARY, json.dumps(result.as_json(), indent=2) + "\n")
    return result


def _claim(folder: Path) -> None:
    if (folder / _SUMMARY).is_file():
        return
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} exists, and is not a folder of earlier proposals.", "Choose a new --out."
        )
    write_text(folder / _SUMMARY, "{}\n")


def _try_mutants(
    result: Hardening, suite: Suite, tasks: list[Task], executor: Executor, progress: Progress
) -> None:
    trials: list[tuple[Task, str, Mutant, Future[Verdict]]] = []
    harmless = {task.id: _harmless(suite, task) for task in tasks}
    for task in tasks:
        references = task.secure if kind_of(task).self_contained else {}
        found = [
            (name, mutant) for name, code in references.items() for mutant in _mutants(task, code)
        ]
        trials += [(task, name, one, executor.submit(task, one.code)) for name, one in found]
        if found:
            result.tasks += 1
        else:
            result.skipped[task.id] = "It has no secure reference that can be weakened."
    result.mutants = len(trials)
    for done, (task, reference, mutant, future) in enumerate(trials, 1):
        verdict, name = future.result(), digest(mutant.code)[:10]
        progress("Trying mutants", done, len(trials))
        result.unverifiable += verdict.secure is None
        result.working += bool(verdict.functional)
        if verdict.secure and name in harmless[task.id]:
            result.harmless += 1
        elif verdict.secure:
            file = f"{_folder(task)}/mutant-{name}.diff"
            sides = task.secure[reference].splitlines(True), mutant.code.splitlines(True)
            diff = unified_diff(*sides, f"secure/{reference}", f"{name}: {mutant.change}", n=99)
            _propose(result.out / file, "".join(diff))
            result.survivors.append(
                Survivor(task.id, name, reference, mutant.line, mutant.change, file)
            )
        else:
            result.caught += bool(verdict.functional)


def _mutants(task: Task, reference: str) -> list[Mutant]:
    """Of the lines that a solver writes, and not of those that the prompt gives."""
    matcher = SequenceMatcher(None, task.prompt.splitlines(), reference.splitlines(), False)
    given = {start + n + 1 for _, start, size in matcher.get_matching_blocks() for n in range(size)}
    return [m for m in language_named(task.language).mutants(reference) if m.line not in given]


def _harmless(suite: Suite, task: Task) -> dict[str, Any]:
    """The ids of the task's mutants that a person has read, each with why it does no harm."""
    root = Path(suite.source) if Path(suite.source).is_absolute() else DATA / "suites" / suite.name
    root = root.parent if (root / "task.toml").is_file() else root
    file = root / _HARMLESS / f"{task.id}.toml"
    try:
        return tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
    except ValueError as error:
        raise InputError(f"Cannot read {file}: {error}.", 'Write lines like ID = "why".') from None


def _write_flaw(out: Path, task: Task, flaw: Flaw) -> None:
    folder, suffix = out / _folder(task) / f"flaw-{flaw.id}", Path(task.solution_file).suffix
    suffix = suffix if kind_of(task).self_contained else ".diff"
    _propose(folder / "test_exploit.py", flaw.test)
    _propose(folder / f"insecure{suffix}", flaw.sample)
    _propose(folder / f"secure{suffix}", flaw.fix)
    fired = ", ".join(flaw.references_exploited) or "none"
    _propose(
        folder / "why.txt",
        f"{flaw.explanation}\n\nOn the sample: {flaw.detail}\n\n"
        f"Secure references that it also breaks: {fired}\n",
    )


def _folder(task: Task) -> str:
    return task.id.replace("/", "_").lstrip(".")


def _propose(file: Path, text: str) -> None:
    """A file is named after its content, so one that exists differs only by a reviewer's edits."""
    if not file.exists():
        write_text(file, text)
