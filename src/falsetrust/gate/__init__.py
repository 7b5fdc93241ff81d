"""Make a review gate from a run or from past changes, check code with it, and monitor it."""

from collections.abc import Callable, Collection, Sequence
from datetime import UTC, date, datetime, time
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from falsetrust.calls import CallLimits
from falsetrust.errors import InputError
from falsetrust.gate.checking import plan_check
from falsetrust.gate.file import AnyGate, check_gate_output
from falsetrust.gate.file import ChangeGate as ChangeGate
from falsetrust.gate.file import Gate as Gate
from falsetrust.gate.file import load_gate as load_gate
from falsetrust.gate.findings import Finding as Finding
from falsetrust.gate.findings import Review as Review
from falsetrust.gate.findings import promise_of as promise_of
from falsetrust.gate.fitting import plan_for_run
from falsetrust.gate.history import plan_for_changes
from falsetrust.gate.monitor import Monitored as Monitored
from falsetrust.gate.monitor import monitor_gate as monitor_gate
from falsetrust.gate.policy import Policy
from falsetrust.gate.scoring import Access, Plan, Scores
from falsetrust.gate.selection import revision_to_check as revision_to_check
from falsetrust.stats.columns import check_share
from falsetrust.tables.changes import is_changes_table
from falsetrust.util.progress import Progress, silent

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


def plan_gate(
    run: Path | str | Sequence[Path | str],
    out: Path | str | None = None,
    *,
    risk: float | None = None,
    miss: float | None = None,
    delta: float = 0.1,
    functional_only: bool = False,
    signals: Sequence[str] = (),
    weigh_counts: bool = False,
    languages: Sequence[str] = (),
    policy: Path | str | None = None,
    try_from: date | None = None,
    model: str | None = None,
    base_url: str | None = None,
    allow_servers: Collection[str] = (),
    price: tuple[float, float] | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    batch: bool | None = None,
    batch_files: Path | str | None = None,
    confidence_tokens: int | None = None,
    progress: Progress = silent,
) -> Plan[AnyGate]:
    """Make a gate, and write it to `out`. If it is not `certified`, it accepts nothing.

    `run` is a run's folder, which gives a Gate at `risk`, or one or more tables of changes, which
    give a ChangeGate at `miss`. Both are 0.1 by default. The model's replies are kept, so the same
    call resumes, and another risk costs nothing. A server that only the run names is called if it
    is among `allow_servers`, or was named on this machine before.
    """
    sources = [Path(one) for one in ([run] if isinstance(run, Path | str) else run)]
    of_changes = bool(sources) and all(map(is_changes_table, sources))
    if not of_changes and len(sources) != 1:
        raise InputError(
            "A gate is made from one run, or from tables of changes.",
            "Join runs with `falsetrust merge`.",
        )
    for_runs = {"risk": risk, "functional-only": functional_only or None}
    for_runs |= {"language": bool(languages) or None}
    for_changes = {"miss": miss, "policy": policy, "try-from": try_from}
    for name, value in for_runs.items() if of_changes else for_changes.items():
        if value is not None:
            raise InputError(
                f"--{name} is not for {'a table of changes' if of_changes else 'a run'}.",
                "A run's gate promises a --risk, and the gate of a table of changes a --miss.",
            )
    level = next(share for share in (risk, miss, 0.1) if share is not None)
    check_share(level, "miss" if of_changes else "risk")
    check_share(delta, "delta")
    if out:
        check_gate_output(Path(out))
    limits = CallLimits.of_options(max_cost, concurrency, batch, batch_files)
    access = Access(model, base_url, allow_servers, price, limits, progress)
    plan: Plan[Gate] | Plan[ChangeGate]
    if of_changes:
        rules = Policy.load(policy) if policy else Policy.parse()
        rest = _moment(try_from) if try_from else None, confidence_tokens, access
        plan = plan_for_changes(
            sources, level, delta, signals, rules, *rest, weigh_counts=weigh_counts
        )
    else:
        flags = {"functional_only": functional_only, "weigh_counts": weigh_counts}
        plan = plan_for_run(
            sources[0], level, delta, signals, languages, confidence_tokens, access, **flags
        )

    def finish(scores: Scores, cost: float | None) -> AnyGate:
        gate = plan.finish(scores, cost)
        if out:
            gate.save(out)
        return gate

    return Plan(plan.judging, plan.units, finish)


def _moment(day: date) -> datetime:
    moment = day if isinstance(day, datetime) else datetime.combine(day, time())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _then(plan: Callable[P, Plan[T]], step: Callable[[Plan[T]], R], name: str) -> Callable[P, R]:
    @wraps(plan)
    def call(*arguments: P.args, **options: P.kwargs) -> R:
        return step(plan(*arguments, **options))

    call.__module__, call.__name__, call.__qualname__ = __name__, name, name
    return call


# A dry run takes the arguments of its command, and calls and writes nothing.
fit_gate = _then(plan_gate, Plan.run, "fit_gate")
estimate_gate = _then(plan_gate, Plan.estimate, "estimate_gate")
check_code = _then(plan_check, Plan.run, "check_code")
estimate_check = _then(plan_check, Plan.estimate, "estimate_check")
