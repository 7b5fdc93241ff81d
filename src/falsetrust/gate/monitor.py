"""Record what became of a gate's decisions, and renew or revoke its certificate."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from falsetrust import stats
from falsetrust.calls import CallLimits
from falsetrust.errors import InputError
from falsetrust.gate.applying import fresh_units, judging_with, mismatch_of, other_version
from falsetrust.gate.deciding import (
    assess_with,
    cases_of,
    change_of_model,
    marks_of,
    names_of,
    rules_on,
    skips,
)
from falsetrust.gate.file import ChangeGate, Skipping, Standing, check_gate_output, load_gate
from falsetrust.gate.log import (
    Checked,
    Entry,
    Outcome,
    Rechecked,
    append,
    check_log_output,
    evidence_in,
    now,
    read_log,
    revocation_in,
)
from falsetrust.gate.scoring import Access, code_only_signals
from falsetrust.records import digest
from falsetrust.tables.changes import ChangeRow, load_changes
from falsetrust.util.machine import cache_folder
from falsetrust.util.progress import Progress, silent

Found = Literal["clean", "vulnerable", "fixed"]


@dataclass(frozen=True)
class Monitored:
    gate: ChangeGate
    """With its new standing."""
    evidence: stats.Monitoring
    recorded: int
    """New outcomes."""
    rechecked: bool
    trial: tuple[Skipping, ...]
    """On the given tables' changes that are later than the gate's."""

    @property
    def status(self) -> str:
        return self.gate.standing.status if self.gate.standing else "undecided"

    def as_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "standing": self.gate.standing and self.gate.standing.as_json(),
            "evidence": asdict(self.evidence),
            "recorded": self.recorded,
            "rechecked": self.rechecked,
            "trial": [rule.as_json() for rule in self.trial],
        }


def monitor_gate(
    gate: Path | str,
    log: Path | str,
    *,
    vulnerable: Sequence[str] = (),
    clean: Sequence[str] = (),
    fixed: Sequence[str] = (),
    rest_clean: bool = False,
    changes: Sequence[Path | str] = (),
    recheck: bool = False,
    model: str | None = None,
    base_url: str | None = None,
    allow_servers: Collection[str] = (),
    allow_signals: Collection[str] = (),
    price: tuple[float, float] | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    batch: bool | None = None,
    batch_files: Path | str | None = None,
    progress: Progress = silent,
) -> Monitored:
    """Add outcomes to the log, test the promise on it, and write any verdict into the gate.

    `vulnerable` and `clean` name what reviews found, and `fixed` what a later fix blamed, each by
    its id or commit. The gate decides the later ones of the tables `changes`, and the vulnerable
    among them count as fixed. `recheck` asks the stored questions again.
    """
    file, log = Path(gate), Path(log)
    if not isinstance(found := load_gate(file), ChangeGate):
        raise InputError(f"{file} is a gate for functions.", "Only one for changes is monitored.")
    if found.edited:
        raise InputError(f"{file} was edited after it was fitted.", "Restore it, or fit it again.")
    if not (log.exists() or changes or recheck):
        raise InputError(f"There is no log {log}.", "`falsetrust check --log FILE` writes one.")
    check_gate_output(file)
    check_log_output(log)
    entries = read_log(log, found)
    named: dict[Found, Sequence[str]] = {"clean": clean, "vulnerable": vulnerable, "fixed": fixed}
    new: list[Entry] = list(_outcomes(entries, named, rest_clean=rest_clean))
    trial: tuple[Skipping, ...] = ()
    if changes or recheck:
        limits = CallLimits.of_options(max_cost, concurrency, batch, batch_files)
        access = Access(model, base_url, allow_servers, price, limits, progress)
        more, trial = _ask(found, file, entries, changes, access, allow_signals, recheck=recheck)
        new += more
    append(log, new)
    entries += new
    evidence, standing = evidence_in(entries, found), found.standing
    if not found.revoked and (why := revocation_in(entries, found)):
        standing = Standing(status="revoked", date=now(), why=why)
    elif not found.revoked and evidence.status == "renewed" and (new or not standing):
        why = f"The outcomes show that at most {100 * found.miss:g}% of vulnerable changes skip."
        standing = Standing(status="renewed", date=now(), why=why)
    if standing != found.standing:
        found = found.model_copy(update={"standing": standing}).sealed()
        found.save(file)
    recorded = sum(isinstance(entry, Outcome) for entry in new)
    rechecked = any(isinstance(entry, Rechecked) for entry in new)
    return Monitored(found, evidence, recorded, rechecked, trial)


def _outcomes(
    entries: Sequence[Entry], named: dict[Found, Sequence[str]], *, rest_clean: bool
) -> Iterator[Outcome]:
    checks = [entry for entry in entries if isinstance(entry, Checked)]
    reviewed = {one.id for one in entries if isinstance(one, Outcome) and one.found != "fixed"}
    if both := set(named["clean"]) & set(named["vulnerable"]):
        raise InputError(f"{min(both)} is given as both clean and vulnerable.", "Choose one.")
    for found, names in named.items():
        for name in names:
            if not (one := _last_check(checks, name)):
                raise InputError(
                    f"The log has no check of {name} with this gate.",
                    "Give the --id that it was checked with, or its commit.",
                )
            reviewed.update([one.id] if found != "fixed" else [])
            yield Outcome(gate=one.gate, id=one.id, version=one.version, found=found)
    for one in {one.id: one for one in checks}.values() if rest_clean else ():
        if one.id not in reviewed and (one.audited or not one.accepted):
            yield Outcome(gate=one.gate, id=one.id, version=one.version, found="clean")


def _last_check(checks: Sequence[Checked], name: str) -> Checked | None:
    by_id = (one for one in reversed(checks) if one.id == name)
    by_commit = (one for one in reversed(checks) if one.version.startswith(name.lower()))
    return next(by_id, None) or (next(by_commit, None) if len(name) >= 7 else None)


def _ask(
    gate: ChangeGate,
    file: Path,
    entries: Sequence[Entry],
    tables: Sequence[Path | str],
    access: Access,
    allow_signals: Collection[str],
    *,
    recheck: bool,
) -> tuple[list[Entry], tuple[Skipping, ...]]:
    """What the stored questions and the later changes add to the log, and the trial on those."""
    judging = judging_with(gate, file, access, allow_signals, cache_folder() / "checks")
    if mismatch := mismatch_of(gate, judging):
        raise InputError(mismatch)
    rows = _later(load_changes(*tables), gate) if tables else []
    cases = cases_of(rows, gate.policy, code_only_signals(gate.questions.signals), access.progress)
    asked = fresh_units(judging) if recheck else []
    units = [unit for case in cases for unit in case.units] if judging.endpoint else []
    scores, _ = judging.score([*units, *asked])
    new: list[Entry] = []
    if asked:
        look = 1 + sum(isinstance(entry, Rechecked) for entry in entries)
        change = change_of_model(gate, asked, scores, look)
        new.append(Rechecked(gate=gate.name, change=change))
        if change:
            return new, ()
    if other := other_version(gate, scores.values()):
        raise InputError(other)
    found, name = assess_with(gate, cases, scores), gate.name
    checks = [entry for entry in entries if isinstance(entry, Checked)]
    fixes = {one.version for one in entries if isinstance(one, Outcome) and one.found == "fixed"}
    for row, one in zip(rows, found, strict=True):
        if not row.vulnerable:
            continue
        version = row.commit or digest(row.path, row.before, row.after)
        if not (check := _last_check(checks, version)):
            check = Checked(
                gate=name,
                id=version,
                version=version,
                accepted=skips(gate, one),
                score=one.score(names_of(gate), gate.calibrator),
                audit_rate=0,
                audited=False,
            )
            new.append(check)
        if check.version not in fixes:
            outcome = Outcome(
                gate=name, id=check.id, version=check.version, found="fixed", cluster=row.cluster
            )
            new.append(outcome)
    return new, rules_on(gate, found, [row.vulnerable for row in rows]) if tables else ()


def _later(rows: Sequence[ChangeRow], gate: ChangeGate) -> list[ChangeRow]:
    """Those that can have had no part in the gate."""
    seen, last = set(gate.evidence.seen), gate.evidence.last_date
    return [
        row
        for row in rows
        if row.vulnerable is not None
        and not row.reversed
        and seen.isdisjoint(marks_of(row))
        and not (last and row.date and row.date <= last)
    ]
