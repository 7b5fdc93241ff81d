"""The log of a gate's decisions and of what became of them, and the draw for an audit."""

import hmac
import json
import math
import os
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from pydantic import AwareDatetime, Field, TypeAdapter

from falsetrust import stats
from falsetrust.errors import InputError
from falsetrust.gate.file import ChangeGate
from falsetrust.util.outputs import check_output, writing
from falsetrust.util.validation import Saved, Share, validated

AUDIT_KEY = "FALSETRUST_AUDIT_KEY"
_SHORTEST_KEY = 16


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class _Entry(Saved):
    gate: str
    time: AwareDatetime = Field(default_factory=now)


class Checked(_Entry):
    event: Literal["check"] = "check"
    id: str
    """Of the pull request, whose versions are checked one after another."""
    version: str
    """Its commit, or a digest of what differs in the work tree."""
    accepted: bool
    """Before the draw."""
    score: Share | None
    causes: tuple[str, ...] = ()
    audit_rate: Share
    audited: bool
    """It was accepted, and its own draw or shadow mode sent it to review."""
    shadow: bool = False


class Outcome(_Entry):
    event: Literal["outcome"] = "outcome"
    id: str
    version: str
    found: Literal["clean", "vulnerable", "fixed"]
    cluster: str | None = None


class Rechecked(_Entry):
    event: Literal["recheck"] = "recheck"
    change: str | None
    """How the model has changed, if it has."""


Entry: TypeAlias = Checked | Outcome | Rechecked
_ENTRY = TypeAdapter[Entry](Annotated[Entry, Field(discriminator="event")])


def read_log(file: Path, gate: ChangeGate) -> list[Entry]:
    """The entries about this gate. A log that is not there yet is empty."""
    name = gate.name
    return [entry for entry in _entries(file) if entry.gate == name]


def _entries(file: Path) -> list[Entry]:
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except FileNotFoundError:
        return []
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the log {file}: {error}.", "Check its name.") from None
    entries, fix = [], "Name a log that `check --log` wrote, or correct that line."
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                place = f"Line {number} of the log {file}"
                entries.append(validated(_ENTRY, json.loads(line), place, fix))
        except (json.JSONDecodeError, RecursionError):
            raise InputError(f"Line {number} of the log {file} is not JSON.", fix) from None
    return entries


def check_log_output(file: Path) -> None:
    """`read_log` says what is wrong with its lines."""
    check_output(file, "a log", lambda earlier: True)


def append(file: Path, entries: Iterable[Entry]) -> None:
    """In one write, so that checks which run at once do not mix their lines."""
    text = "".join(f"{entry.model_dump_json()}\n" for entry in entries).encode()
    with writing(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a+b") as stream:
            stream.seek(max(stream.tell() - 1, 0))
            stream.write(text if stream.read(1) in (b"", b"\n") else b"\n" + text)


def evidence_in(entries: Sequence[Entry], gate: ChangeGate) -> stats.Monitoring:
    """Of each pull request, the versions that have an outcome count, or else its last one."""
    reviews: dict[tuple[str, str], bool] = {}
    fixes: dict[tuple[str, str], str | None] = {}
    checks: dict[tuple[str, str], Checked] = {}
    last: dict[str, tuple[str, str]] = {}
    for entry in entries:
        if isinstance(entry, Checked):
            last[entry.id] = entry.id, entry.version
            checks[last[entry.id]] = entry
        elif isinstance(entry, Outcome) and entry.found == "fixed":
            fixes[entry.id, entry.version] = entry.cluster
        elif isinstance(entry, Outcome):
            reviews[entry.id, entry.version] = entry.found == "vulnerable"
    settled = {name for name, _ in (*reviews, *fixes)}
    decisions = []
    for key, one in checks.items():
        if key in reviews or key in fixes or (one.id not in settled and last[one.id] == key):
            # A review that the draw did not ask for is no random sample: it counts as a fix does.
            is_sampled = one.audited or not one.accepted
            decision = stats.Decision(
                one.accepted,
                one.audit_rate,
                one.audited,
                flawed=reviews.get(key) if is_sampled else None,
                fixed_later=key in fixes or (not is_sampled and reviews.get(key, False)),
                cluster=fixes.get(key) or one.id,
            )
            decisions.append(decision)
    return stats.monitor_miss(decisions, gate.miss, gate.delta)


def revocation_in(entries: Sequence[Entry], gate: ChangeGate) -> str | None:
    for entry in entries:
        if isinstance(entry, Rechecked) and entry.change:
            return entry.change
    if evidence_in(entries, gate).status == "revoked":
        return (
            f"The outcomes show that over {100 * gate.miss:g}% of vulnerable changes skip review."
        )
    return None


def audit_key(rate: float, change_id: str | None) -> bytes:
    """Empty where there are no audits."""
    if not 0 <= rate <= 1:
        raise InputError(f"The share to audit is {rate}.", "Give one from 0 to 1, such as 0.05.")
    key = os.fsencode(os.environ.get(AUDIT_KEY, "")) if rate else b""
    if rate and len(key) < _SHORTEST_KEY:
        raise InputError(
            "An audit needs a secret, or authors could work out which changes it will draw.",
            f"Set {AUDIT_KEY} to {_SHORTEST_KEY} or more random characters, and keep it fixed.",
        )
    if rate and not change_id:
        raise InputError(
            "An audit needs a name for the change that stays the same when it is amended.",
            "Give the pull request's number as --id.",
        )
    return key


def is_drawn(key: bytes, rate: float, change_id: str, content: str) -> bool:
    """True for a share `rate` of changes, and always the same for the same change.

    There are two draws. No new push repeats the one by id, and no earlier result tells of the one
    by content.
    """
    each = 1 - math.sqrt(1 - rate)
    texts = (ascii(names).encode() for names in ([change_id], [change_id, content]))
    return any(
        int.from_bytes(hmac.digest(key, text, "sha256")[:6]) < each * 2**48 for text in texts
    )
