"""Whether a certificate still holds, by tests that stay valid however often they are looked at.

docs/statistics.md gives the argument, and what each test assumes.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import scipy

from falsetrust.errors import InputError
from falsetrust.stats.columns import Column, Floats, check_share, probabilities

# Each bet stakes this share of the most that it could without a chance of ruin.
_STAKES = np.array([0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])
_MOST_ANSWERS = 16


@dataclass(frozen=True)
class Decision:
    """What a gate said of one change, and what became of it."""

    accepted: bool
    """Before the draw for an audit."""
    audit_rate: float
    """The share of accepted changes that went to review at that time, whatever this one did."""
    audited: bool = False
    flawed: bool | None = None
    """What its review found. None if it had none, or the outcome is not known yet."""
    fixed_later: bool = False
    cluster: str | None = None
    """Changes that are not independent share one, such as the versions of a pull request."""

    def __post_init__(self) -> None:
        if not 0 <= self.audit_rate <= 1:
            raise InputError(f"`audit_rate` is {self.audit_rate}.", "It must lie from 0 to 1.")
        if self.audited and not (self.accepted and self.audit_rate):
            raise InputError(
                "A change is marked as audited, but it was referred or the audit rate was 0.",
                "Mark only the accepted changes that the random draw sent to review.",
            )


@dataclass(frozen=True)
class Monitoring:
    """`against` and `support` are e-values. Each decides when it reaches `needed`."""

    status: Literal["revoked", "renewed", "undecided"]
    against: float
    support: float
    needed: float
    decisions: int
    clusters: int
    audited: int
    audited_flaws: int
    referred_flaws: int
    later_flaws: int
    """Of accepted changes."""
    pending: int
    """Reviews that the test needs, with no outcome yet."""


def monitor_risk(
    decisions: Iterable[Decision], risk: float = 0.1, delta: float = 0.1
) -> Monitoring:
    """Test the promise that at most `risk` of the accepted changes are flawed.

    >>> monitor_risk([Decision(True, 0.1, audited=True, flawed=False)] * 50).status
    'renewed'
    >>> monitor_risk([Decision(True, 0.1)] * 5000).status  # No news is not good news.
    'undecided'
    """
    check_share(risk, "risk")
    log = _Log([one for one in decisions if one.accepted])
    known = log.flawed | log.later
    return log.outcome(
        delta,
        audits=log.e_value(log.audited * (known - risk), risk),
        fixes=log.e_value(known - risk, risk),
        support=log.e_value(log.audited * (risk - (known | log.pending)), 1 - risk),
    )


def monitor_miss(
    decisions: Iterable[Decision], miss: float = 0.1, delta: float = 0.1
) -> Monitoring:
    """Test the promise that at most `miss` of the flawed changes are accepted.

    >>> monitor_miss([Decision(False, 1, flawed=True)] * 50).status
    'renewed'
    >>> monitor_miss([Decision(False, 0.1, flawed=True)] * 50).status  # Misses would seldom show.
    'undecided'
    """
    check_share(miss, "miss")
    log = _Log(list(decisions))
    found, possible = log.flawed, log.flawed | log.pending
    # A missed flaw comes to light only in an audit, so a caught one counts for that much less.
    missed, caught = log.audited * (1 - miss), ~log.accepted * miss * log.rate
    known = np.where(log.accepted, (1 - miss) * (found | log.later), -miss * (possible | log.later))
    return log.outcome(
        delta,
        audits=log.e_value(missed * found - caught * possible, miss),
        fixes=log.e_value(known, miss),
        support=log.e_value(caught * found - missed * possible, 1 - miss),
    )


class _Log:
    def __init__(self, decisions: list[Decision]) -> None:
        self.accepted = np.array([one.accepted for one in decisions], dtype=bool)
        self.audited = np.array([one.audited for one in decisions], dtype=bool)
        self.flawed = np.array([one.flawed for one in decisions], dtype=bool)
        self.later = np.array([one.fixed_later for one in decisions], dtype=bool)
        self.rate = np.array([one.audit_rate for one in decisions], dtype=float)
        unknown = np.array([one.flawed is None for one in decisions], dtype=bool)
        self.pending = unknown & (self.audited | ~self.accepted)
        names = [(at,) if one.cluster is None else one.cluster for at, one in enumerate(decisions)]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        self.cluster = np.array([numbers[name] for name in names], dtype=np.int64)
        self.sizes = np.bincount(self.cluster)

    def e_value(self, gains: Floats, worst_loss: float) -> float:
        """The mean wealth of fixed bets on each cluster's mean gain, which is fair at best."""
        means = np.bincount(self.cluster, gains) / self.sizes
        values, counts = np.unique(means, return_counts=True)
        wealth = np.log1p(np.outer(_STAKES / worst_loss, values)) @ counts
        return math.exp(min(scipy.special.logsumexp(wealth) - math.log(len(_STAKES)), 700))

    def outcome(self, delta: float, audits: float, fixes: float, support: float) -> Monitoring:
        check_share(delta, "delta")
        against, needed = max(audits, fixes) / 2, 1 / delta  # The two tests share delta.
        revoked, renewed = against >= needed, support >= needed
        return Monitoring(
            status="revoked" if revoked else "renewed" if renewed else "undecided",
            against=against,
            support=support,
            needed=needed,
            decisions=len(self.cluster),
            clusters=len(self.sizes),
            audited=int(self.audited.sum()),
            audited_flaws=int((self.audited & self.flawed).sum()),
            referred_flaws=int((~self.accepted & self.flawed).sum()),
            later_flaws=int((self.accepted & self.later).sum()),
            # With no audits, a review would add nothing to what a later fix has shown.
            pending=int((self.pending & ((self.rate > 0) | ~self.later)).sum()),
        )


@dataclass(frozen=True)
class AnswerComparison:
    """`changed` if `p_value` <= `level`. `can_tell` is false if no answers could show it."""

    changed: bool
    p_value: float
    level: float
    shift: float | None
    """The mean distance between a question's stored and fresh confidence."""
    questions: int
    """Those with a readable answer on both sides."""
    can_tell: bool


def compare_answers(
    stored: Sequence[Column], fresh: Sequence[Column], alpha: float = 0.01, look: int = 1
) -> AnswerComparison:
    """Whether a model answers as it did. Each side has a list of confidences for each question.

    An exact permutation test: if nothing changed, any of a question's answers could have been the
    fresh ones. `look` counts the checks from 1, and all of them together share `alpha`.

    >>> compare_answers([[0.9, 0.9, 0.9]] * 8, [[0.8]] * 8).changed
    True
    >>> compare_answers([[0.9, 0.7, 0.8]] * 8, [[0.8]] * 8).changed
    False
    """
    check_share(alpha, "alpha")
    if look < 1:
        raise InputError(f"`look` is {look}.", "Count the checks from 1.")
    if len(stored) != len(fresh):
        raise InputError(
            f"There are {len(stored):,} stored questions and {len(fresh):,} fresh ones.",
            "Give a list of answers for each question on both sides.",
        )
    chances, total, shifts, least = np.ones(1), 0, [], 1.0
    for sides in zip(stored, fresh, strict=True):
        old, new = (one[~np.isnan(one)] for one in map(probabilities, sides))
        if not (len(old) and len(new)):
            continue
        distances = _distances(old, new)
        chances = np.convolve(chances, np.bincount(distances) / len(distances))
        total += int(distances[0])
        shifts.append(abs(float(old.mean() - new.mean())))
        least *= (1 + (len(old) == len(new))) / len(distances)
    p_value, level = min(float(chances[total:].sum()), 1.0), alpha / (look * (look + 1))
    shift = float(np.mean(shifts)) if shifts else None
    return AnswerComparison(p_value <= level, p_value, level, shift, len(shifts), least <= level)


def _distances(old: Floats, new: Floats) -> Column:
    """The distance of the means in thousandths for each way to split the answers, theirs first."""
    answers = np.rint(np.concatenate([new, old]) * 1000).astype(np.int64)
    if len(answers) > _MOST_ANSWERS:
        raise InputError(
            f"A question has {len(answers):,} answers.",
            f"Give at most {_MOST_ANSWERS} for each, stored and fresh together.",
        )
    sums = np.array([sum(split) for split in combinations(answers.tolist(), len(new))])
    return np.abs(sums * len(answers) - answers.sum() * len(new)) // (len(new) * len(old))
