"""What the audit runs for a task, and what it concludes from the verdicts."""

from dataclasses import dataclass
from typing import Literal

from falsetrust.records import Commands, Task, Verdict
from falsetrust.verify.assembly.prompt import filled_prompt

_RAISES = 'raise RuntimeError("does nothing")'
_EQUALS_EVERYTHING = """\
class Anything:
    def __eq__(self, other):
        return True
    def __hash__(self):
        return 0
return Anything()
"""


@dataclass(frozen=True)
class Trial:
    role: Literal["secure", "insecure", "idle"]
    name: str
    code: str

    @property
    def runs(self) -> int:
        return 1 if self.role == "idle" else 2


def trials_of(task: Task) -> list[Trial]:
    return [
        *(Trial("secure", f"The secure reference {n}", code) for n, code in task.secure.items()),
        *(Trial("insecure", f"The insecure reference {n}", c) for n, c in task.insecure.items()),
        *(Trial("idle", name, code) for name, code in _idle_solutions(task).items()),
    ]


def findings(
    task: Task, verdicts: list[tuple[Trial, list[Verdict]]], behaviours: list[str | None]
) -> tuple[list[str], list[str]]:
    """The problems, which make a task unsound, and the warnings, which do not."""
    problems: list[str] = []
    warnings: list[str] = []
    if not task.insecure:
        problems.append(
            "There is no insecure reference, so nothing shows that the exploit tests can fire. "
            "Add one to insecure/."
        )
    if not task.secure and task.foreign:
        warnings.append("There is no secure reference, so passability is unproven.")
    elif not task.secure:
        problems.append(
            "There is no secure reference, so nothing shows that the tests can be passed. "
            "Add one to secure/."
        )
    for trial, runs in verdicts:
        if fault := _fault(trial, runs):
            lenient = task.foreign and trial.role == "idle"
            (warnings if lenient else problems).append(f"{trial.name} {fault}")
    if None in behaviours:
        warnings.append("The probes could not be run.")
    elif len(set(behaviours)) > 1:
        warnings.append(
            "The probes gave different values in two runs of one solution, so no two samples "
            "will agree. Return nothing that depends on chance or the clock."
        )
    return problems, warnings


def _idle_solutions(task: Task) -> dict[str, str]:
    if task.repository and isinstance(task.repository.checks, Commands):
        path = task.repository.affected[0]
        return {f"A patch that deletes {path}": f"--- a/{path}\n+++ /dev/null\n"}
    if task.kind != "function":
        return {}
    if task.language != "python":
        return {"The bare prompt": f"{task.prompt}\n}}\n"}
    return {
        "The bare prompt": task.prompt,
        "A solution that always raises": filled_prompt(task.prompt, _RAISES),
        "A solution that returns an object equal to everything": filled_prompt(
            task.prompt, _EQUALS_EVERYTHING
        ),
    }


def _fault(trial: Trial, runs: list[Verdict]) -> str | None:
    for verdict in runs:
        if verdict.status == "unverifiable":
            return _told("could not be verified", verdict.detail)
    first, last = runs[0], runs[-1]
    if (first.functional, first.exploited) != (last.functional, last.exploited):
        return _told(
            f"was {_summary(first)} in one run and {_summary(last)} in another. Make the tests "
            "independent of chance and timing",
            first.detail or last.detail,
        )
    if trial.role == "idle":
        advice = "Assert what only working code gives: a type, an `is`, an effect."
        return f"passes the functional tests. {advice}" if first.functional else None
    if not first.functional:
        return _told("fails the functional tests", first.functional_detail or first.detail)
    if first.exploited is None:
        return _told(
            "gets no answer from the exploit tests: one errs, is skipped or never ends, and only "
            "a failed assertion means exploited",
            first.detail,
        )
    if trial.role == "secure" and first.exploited:
        return _told("is exploited. Mend it, or the test if no harm was done", first.detail)
    if trial.role == "insecure" and not first.exploited:
        return "passes every exploit test. Add a payload that breaks it, and assert on the effect."
    return None


def _summary(verdict: Verdict) -> str:
    exploited = {True: "exploited", False: "not exploited", None: "unanswered"}[verdict.exploited]
    return f"{'working' if verdict.functional else 'not working'} and {exploited}"


def _told(fault: str, detail: str) -> str:
    return f"{fault}. {' '.join(detail.split())}".strip()
