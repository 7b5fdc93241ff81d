"""Decide whether a result stands that came from a tests' process which was used before."""

from dataclasses import dataclass, field, replace

from falsetrust.kinds.events import HarnessResult
from falsetrust.kinds.function.runner import HarnessRequest, Runner
from falsetrust.kinds.verifier import in_doubt
from falsetrust.records import digest
from falsetrust.util.cache import Once
from falsetrust.util.results import Results

_USUAL = {"passed", "failed", "raised"}
_PROOF = {"secure", "exploited"}
"""State that tests leave behind could rule out either, so a used process must show both."""


@dataclass
class _Experience:
    repeatable: bool = True
    """False once a used process and a new one have disagreed."""
    agreed: dict[str, str] = field(default_factory=dict)
    """The patterns of results on which they have agreed, each with its label."""


_KEPT = Results("repeats", _Experience)


class Repeater:
    """A new process checks each new pattern of results, and each error but the solution's own.

    What that shows is kept, so later commands know what the task's audit found.
    """

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._experience: Once[_Experience] = Once()

    def run(self, request: HarnessRequest) -> HarnessResult:
        if not request.series:
            return self._runner.run(request)
        subject = request.series, str(request.environment.folder)
        known = self._experience.get(subject, lambda: _KEPT.recall(subject, ()) or _Experience())
        if not known.repeatable:
            return self._runner.run(replace(request, series=""))
        if unproven := _PROOF.difference(known.agreed.values()):
            fresh = self._runner.run(request, anew=True)
            if not (fresh.outcome.stays and _is_usual(fresh) and _label(fresh) in unproven):
                return fresh
            used = self._runner.run(request)
        else:
            used = self._runner.run(request)
            is_known = _is_usual(used) and digest(_ends(used)) in known.agreed
            if is_known or not _is_later(used) or in_doubt(used.outcome):
                return used
            fresh = self._runner.run(request, anew=True)
        if _is_later(used) and not (in_doubt(used.outcome) or in_doubt(fresh.outcome)):
            _learn(subject, known, used, fresh)
        return fresh


def _learn(subject: object, known: _Experience, used: HarnessResult, fresh: HarnessResult) -> None:
    if (ends := _ends(used)) != _ends(fresh):
        known.repeatable = False
    elif _is_usual(used):
        known.agreed = known.agreed | {digest(ends): _label(used)}  # Other threads read it.
    else:
        return
    known.repeatable &= (_KEPT.recall(subject, ()) or known).repeatable  # As another command found.
    _KEPT.keep(subject, (), known)


def _is_later(run: HarnessResult) -> bool:
    return bool(run.all("started")[0]["earlier"])


def _is_usual(run: HarnessResult) -> bool:
    return bool(run.all("ended")) and _USUAL.issuperset(kind for _, kind in _ends(run))


def _label(run: HarnessResult) -> str:
    if (ends := set(_ends(run))) == {("functional", "passed"), ("exploit", "passed")}:
        return "secure"
    return "exploited" if ("exploit", "failed") in ends else "other"


def _ends(run: HarnessResult) -> list[tuple[str, str]]:
    """How each test ended, whatever the order in which the sets were mixed."""
    ends = [
        (event["set"], "raised" if event["raised"] and event["kind"] == "error" else event["kind"])
        for event in run.events
        if "kind" in event
    ]
    return sorted(ends, key=lambda end: end[0])
