"""Judge a user's functions, or a whole change, with a gate. Whatever is in doubt needs review."""

import logging
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from falsetrust.calls import CallLimits
from falsetrust.changes import Change, ChangedFile, Part
from falsetrust.changes.git import WorkTree
from falsetrust.errors import InputError
from falsetrust.gate import log as logs
from falsetrust.gate.applying import fresh_units, judging_with, mismatch_of, other_version, refit
from falsetrust.gate.deciding import (
    Assessment,
    Case,
    assess_with,
    case_of,
    change_of_model,
    finding_in,
    findings_of_scans,
    names_of,
    skips,
    text_of,
    treatment_of,
)
from falsetrust.gate.file import AnyGate, BaseGate, ChangeGate, load_gate
from falsetrust.gate.findings import (
    Cause,
    Finding,
    Hunks,
    Review,
    check_sarif_output,
    check_summary_output,
    write_sarif,
    write_summary,
)
from falsetrust.gate.functions import plan_for_functions
from falsetrust.gate.policy import POLICY_FILE, Policy
from falsetrust.gate.scoring import Access, Judging, Plan, Pointer, Scores, UnitScore
from falsetrust.gate.selection import Selection, absolute
from falsetrust.languages import language_named
from falsetrust.records import digest
from falsetrust.signals.scanner import Sarif, load_sarif
from falsetrust.util.machine import cache_folder
from falsetrust.util.progress import Progress, silent
from falsetrust.util.text import counted

log = logging.getLogger(__name__)


def plan_check(
    paths: Path | str | Sequence[Path | str],
    gate: AnyGate | Path | str,
    *,
    diff: str | None = None,
    exclude: Sequence[str] = (),
    tracked_only: bool = False,
    policy: Path | str | None = None,
    scans: Sequence[Path | str] = (),
    sarif: Path | str | None = None,
    summary: Path | str | None = None,
    shadow: bool = False,
    log: Path | str | None = None,
    change_id: str | None = None,
    audit: float = 0.0,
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
) -> Plan[Review]:
    """Judge the code under `paths`, or what has changed since the git revision `diff`.

    With a `diff` of `A...B`, it judges what the commit B has changed since it left A. A Gate
    judges each function, and a ChangeGate makes one decision for the whole change.
    The code is never run. It is sent only to a model or server that this call names. A
    `base_url` that is among `allow_servers` may have the key of whichever provider the gate names.
    A signal with an argument, such as rules or a model to load, must be among `allow_signals`.
    """
    gate_file = None if isinstance(gate, BaseGate) else absolute(gate)
    found = gate if isinstance(gate, BaseGate) else load_gate(gate)
    paths = [paths] if isinstance(paths, Path | str) else paths
    selection = Selection(paths, diff, tracked_only=tracked_only)
    limits = CallLimits.of_options(max_cost, concurrency, batch, batch_files)
    access = Access(model, base_url, allow_servers, price, limits, progress)
    judging = judging_with(found, gate_file, access, allow_signals, _cache(selection, limits))
    if sarif:
        check_sarif_output(Path(sarif))
    if summary:
        check_summary_output(Path(summary))
    evidence = [load_sarif(Path(scan)) for scan in scans]
    ours = {absolute(file) for file in (gate_file, sarif, summary, log, *scans) if file}
    hunks: Hunks
    if isinstance(found, ChangeGate):
        change = _whole_change(selection, diff, ours, tracked_only=tracked_only)
        check = _ChangeCheck(found, judging, replace(change, private=tuple(exclude)), evidence)
        check.apply_policy(policy, gate_file, selection.paths, ours)
        recording = _Recording(Path(log) if log else None, change_id, audit, shadow)
        plan, hunks = check.plan(recording, recheck=recheck), check.hunks
    else:
        given = {"policy": policy, "log": log, "id": change_id, "audit": audit, "recheck": recheck}
        if option := next((name for name, value in given.items() if value), None):
            raise InputError(
                f"--{option} is for a gate that judges changes, and this one judges functions.",
                "Leave it out, or make such a gate with `falsetrust gate CHANGES.jsonl`.",
            )
        files = selection.files(exclude, ours)
        plan, hunks = plan_for_functions(found, gate_file, judging, selection, files, evidence)

    def finish(scores: Scores, cost: float | None) -> Review:
        review = replace(plan.finish(scores, cost), shadow=shadow)
        if sarif:
            write_sarif(review, Path(sarif), hunks)
        if summary:
            write_summary(review, Path(summary))
        return review

    return Plan(judging, plan.units, finish)


def _cache(selection: Selection, limits: CallLimits) -> Path | None:
    folder = cache_folder() / "checks"
    files = (
        [absolute(limits.batch_files), limits.batch_files.resolve()] if limits.batch_files else []
    )
    for place in [*files, folder] if files or limits.batch else ():
        if selection.holds(place):
            raise InputError(
                f"{place} is inside the checked tree, where a change could plant replies.",
                "Keep the folders of --batch-files and FALSETRUST_CACHE outside it.",
            )
    if not selection.holds(folder):
        return folder
    log.warning(
        "The cache %s is inside the checked tree, where a change could plant replies, so it is "
        "not used. Set FALSETRUST_CACHE to a folder outside.",
        folder,
    )
    return None


def _whole_change(
    named: Selection, diff: str | None, ours: Collection[Path], *, tracked_only: bool
) -> Change:
    """Whichever of its paths were named: the promise is about whole changes."""
    if diff is None:
        raise InputError(
            "This gate was fitted on changes, so it judges a change and not whole files.",
            "Add --diff REV, such as --diff main...HEAD, or --diff HEAD for what is not committed.",
        )
    named.files((), ours)  # It refuses a path that is not there, or is in no repository.
    roots = [tree.root for path in named.paths if (tree := WorkTree.around(path))]
    whole = named if named.paths == roots else Selection(roots, diff, tracked_only=tracked_only)
    return whole.change(whole.files((), ours))


@dataclass(frozen=True)
class _Recording:
    log: Path | None
    change_id: str | None
    audit: float
    shadow: bool


class _ChangeCheck:
    def __init__(
        self, gate: ChangeGate, judging: Judging, change: Change, scans: Sequence[Sarif]
    ) -> None:
        self.gate, self.judging, self.change = gate, judging, change
        self.files = {file.path: file for file in change.files}
        self.scans, self.case = scans, Case()
        self.scanned: list[Finding] = []
        self.notes: list[str] = []
        self.mismatch = mismatch_of(gate, judging)

    def hunks(self, path: str) -> list[range] | None:
        return list(self.files[path].lines) if path in self.files else None

    def apply_policy(
        self,
        policy: Path | str | None,
        gate_file: Path | None,
        paths: Sequence[Path],
        ours: Collection[Path],
    ) -> None:
        """The gate's own policy holds, and the one at the base can only add to it."""
        policy_file = absolute(policy) if policy else self._root / POLICY_FILE
        policies = [self.gate.policy, *self._policy_at_base(policy_file, named=bool(policy))]
        if gate_file and (name := self._name(gate_file)) and name not in self.files:
            at_base = self.change.base_file(name)
            if at_base and at_base.split() != gate_file.read_bytes().split():
                self.mismatch = f"The base has another version of the gate {name}. Use that one."
        own = {self._name(place) for f in (policy_file, *ours) for place in (f, f.resolve())}
        referrals, read = [], {}
        for file in self.change.files:
            treatment, why = treatment_of(file, policies)
            if file.path in own:
                why = "It is the gate, the policy or another input of this check."
                referrals.append(finding_in(file, "policy", why))
            elif treatment == "review":
                referrals.append(finding_in(file, "policy", why))
            elif treatment == "judge" and self._is_left_out(file, paths):
                why = "It is part of the change, and the paths or --exclude leave it out."
                referrals.append(finding_in(file, "not-judged", why))
            if self.scans and treatment != "harmless" and file.new:
                read[file.path] = file.lines
        self.case = Case(tuple(referrals)) if referrals else case_of(self.change, policies)
        self.scanned = findings_of_scans(self.scans, read, self._root)
        files = self.change.files
        if laxer := [
            f for f in files if treatment_of(f, policies) != treatment_of(f, policies[-1:])
        ]:
            self.notes.append(
                f"For {counted(len(laxer), 'file')}, such as {laxer[0].path}, the policy is looser "
                "than the one that the gate was certified with, so the gate's own applies. To "
                "loosen it, fit the gate again with --policy."
            )

    @property
    def _root(self) -> Path:
        assert self.change.repository
        return self.change.repository.root

    def _name(self, path: Path) -> str | None:
        return path.relative_to(self._root).as_posix() if path.is_relative_to(self._root) else None

    def _is_left_out(self, file: ChangedFile, paths: Sequence[Path]) -> bool:
        is_named = any((self._root / file.path).is_relative_to(path) for path in paths)
        return not is_named or any(fnmatchcase(file.path, glob) for glob in self.change.private)

    def _policy_at_base(self, file: Path, *, named: bool) -> list[Policy]:
        if (name := self._name(file)) is None:
            return [Policy.load(file)]
        if (text := self.change.base_file(name)) is not None:
            return [Policy.parse(text, f"The policy {name} at the base")]
        if name not in self.files and (named or os.path.islink(file)):
            raise InputError(
                f"The base revision has no plain file {name}.",
                "Commit the policy there, or name one that is outside the repository.",
            )
        return []

    def plan(self, recording: _Recording, *, recheck: bool) -> Plan[Review]:
        gate, key = self.gate, logs.audit_key(recording.audit, recording.change_id)
        entries = logs.read_log(recording.log, gate) if recording.log else []
        if recording.log:
            logs.check_log_output(recording.log)
        revoked = gate.standing.why if gate.standing and gate.revoked else None
        revoked = revoked or (logs.revocation_in(entries, gate) if entries else None)
        units = self.case.units if self.judging.endpoint else []
        asked = fresh_units(self.judging) if recheck and units else []

        def finish(scores: Scores, cost: float | None) -> Review:
            (found,) = assess_with(gate, [self.case], scores)
            mismatch = self.mismatch or other_version(gate, scores.values())
            if asked and not mismatch and (why := change_of_model(gate, asked, scores, look=1)):
                mismatch = f"{why} {refit(gate)}"
            score = found.score(names_of(gate), gate.calibrator)
            findings = [*found.case.referrals, *self.scanned, *self._of_signals(found)]
            if revoked:
                findings[:0] = self._overall("revoked", f"{revoked} {refit(gate)}")
            elif mismatch:
                findings[:0] = self._overall("gate-mismatch", mismatch)
            elif not gate.certified:
                findings[:0] = self._overall("no-certificate", "The gate lets nothing skip.")
            elif self.files:
                findings[:0] = self._audited(recording, key, entries, score, findings)
            if not findings:
                findings = [
                    Finding(edit.path, edit.line, edit.line, None, "The change may skip review.")
                    for edit in found.case.edits
                ]
            notes = (*self.notes, *self._unmet_languages())
            shown = score if found.case.parts else None
            return Review(gate, len(self.files), tuple(findings), cost, shown, notes)

        return Plan(self.judging, [*units, *asked], finish)

    def _overall(self, cause: Cause, why: str) -> list[Finding]:
        return [finding_in(file, cause, why) for file in (self.case.files or self.change.files)[:1]]

    def _of_signals(self, found: Assessment) -> list[Finding]:
        """The parts that hold the change back, from the riskiest."""
        if found.gap:
            return self._overall("missing-signal", found.gap)
        gate, names = self.gate, names_of(self.gate)
        unobjected = replace(found, case=replace(found.case, referrals=()))
        if not found.case.parts or skips(gate, unobjected):
            return []
        judged: Sequence[UnitScore | None] = found.judged or [None]
        each = []
        for part, own in zip(found.case.parts, judged, strict=False):
            values = {name: value or 0.0 for name, value in own.lowest.items()} if own else {}
            alone = replace(unobjected, values=found.values | values)
            each.append((alone.score(names, gate.calibrator) or 0.0, part, own, alone))
        each.sort(key=lambda one: one[0])
        findings = []
        for score, part, own, alone in [one for one in each if not skips(gate, one[3])] or each[:1]:
            why = f"It scores {score:.3f}."
            if gate.threshold is not None:
                why = f"It scores {score:.3f}, below the gate's threshold of {gate.threshold:.3f}."
            cwe, pointed = own.pointer if own else Pointer()
            path, line, function = _suspected(part, pointed, self.files)
            findings.append(
                Finding(
                    *(path, line, line, "below-threshold", why, function),
                    signals=dict(alone.values),
                    reasons=own.reasons if own else (),
                    cwe=cwe,
                )
            )
        return [*findings, *found.alerts]

    def _audited(
        self,
        recording: _Recording,
        key: bytes,
        entries: Sequence[logs.Entry],
        score: float | None,
        findings: Sequence[Finding],
    ) -> list[Finding]:
        """Draw for an audit, and write the decision to the log."""
        version = self.change.head or digest(self.change.files)
        name, accepted = recording.change_id or version, not findings
        # What the judge sees, so that a new message, comment or base is no new draw.
        content = digest([part.views for part in self.case.parts])
        drawn = accepted and logs.is_drawn(key, recording.audit, name, content)
        entry = logs.Checked(
            gate=self.gate.name,
            id=name,
            version=version,
            accepted=accepted,
            score=score,
            causes=tuple(dict.fromkeys(str(finding.cause) for finding in findings)),
            audit_rate=1 if recording.shadow else recording.audit,
            audited=drawn or (accepted and recording.shadow),
            shadow=recording.shadow,
        )
        if recording.log:
            logs.append(recording.log, [entry])
        earlier = (one for one in entries if isinstance(one, logs.Checked) and one.id == name)
        drawn = drawn or (accepted and any(one.audited and not one.shadow for one in earlier))
        why = "The gate accepts this change, which was drawn at random for a review."
        return self._overall("audit", why) if drawn and not recording.shadow else []

    def _unmet_languages(self) -> Iterator[str]:
        unmet = {edit.language for edit in self.case.edits} - {*self.gate.languages, "text"}
        if unmet and self.judging.endpoint:
            titles = " or ".join(language_named(name).title for name in sorted(unmet))
            yield f"The gate has met no change in {titles}, so its promise says little here."


def _suspected(
    part: Part, pointed: int | str | None, files: Mapping[str, ChangedFile]
) -> tuple[str, int, str | None]:
    """The changed line that the model points to, or else the first: path, line and function."""
    wanted = "".join(str(pointed or "").lstrip(" +-").split())

    def places() -> Iterator[tuple[int, int]]:
        for at, edit in enumerate(part.edits if wanted else ()):
            text = text_of(files[edit.path]).split("\n")
            for line in (n for hunk in files[edit.path].lines for n in hunk if n <= len(text)):
                is_quoted = not wanted.isdigit() and wanted in "".join(text[line - 1].split())
                if is_quoted or wanted == str(line):
                    yield at, line
        for at, edit in enumerate(part.edits):
            if wanted and not wanted.isdigit() and wanted in "".join(edit.removed.split()):
                yield at, edit.line

    at, line = next(places(), (0, part.edits[0].line))
    edit = part.edits[at]
    return edit.path, line, edit.functions[0] if len(edit.functions) == 1 else None
