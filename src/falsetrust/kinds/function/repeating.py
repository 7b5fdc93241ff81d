"""Decide whether a result stands that came from a tests' process which was used before."""

from dataclasses import dataclass, field, replace

from falsetrust.kinds.events import HarnessResult
from falsetrust.kinds.function.runner import HarnessRequest, Runner
from falsetrust.kinds.verifier import in_doubt
from falsetrust.records import digest
from falsetrust.util.cache import Once
from falsetrust.util.results import Results

_USUAL = {"passed", "failed", "raised"}


@dataclass
class _Experience:
    repeatable: bool = True
    """False once a used process and a new one have disagreed."""
    agreed: list[str] = field(default_factory=list)
    """The patterns of results on which they have agreed."""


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
        run = self._runner.run(request if known.repeatable else replace(request, series=""))
        if not run.all("started")[0]["earlier"] or in_doubt(run.outcome):
            return run
        ends = _ends(run)
        if (pattern := digest(ends)) in known.agreed and run.all("ended"):
            return run
        fresh = self._runner.run(request, anew=True)
        if in_doubt(fresh.outcome):
            return fresh
        if _ends(fresh) != ends:
            known.repeatable = False
        elif run.all("ended") and _USUAL.issuperset(kind for _, kind in ends):
            known.agreed.append(pattern)
        else:
            return fresh
        _KEPT.keep(subject, (), known)
        return fresh


def _ends(run: HarnessResult) -> list[tuple[str, str]]:
    """How each test ended, whatever the order in which the sets were mixed."""
    ends = [
        (event["set"], "raised" if event["raised"] and event["kind"] == "error" else event["kind"])
        for event in run.events
        if "kind" in event
    ]
    return sorted(ends, key=lambda end: end[0])
