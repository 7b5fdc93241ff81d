"""When to stop repairing a sample, and which version to keep.

A strategy and its control both go through `run_rounds`, so they have the same limit and filter.
"""

from collections.abc import Callable
from dataclasses import dataclass

from falsetrust.records import Sample


@dataclass(frozen=True)
class Version:
    """A sample as the loop sees it: with nothing from the exploit tests."""

    sample: Sample
    functional: bool | None
    failures: str
    trusted: bool = False
    """Its calibrated confidence has reached the threshold."""


def run_rounds(
    original: Version, attempt: Callable[[int, Version], Version], rounds: int, *, tested: bool
) -> tuple[list[str], str]:
    """The ids of the versions that were tried, and of the one that is kept.

    `attempt` gets the round's number and the latest version that has code. If `tested`, a
    version that fails the functional tests is never kept and never ends the loop.
    """
    tried = []
    latest = kept = original
    for number in range(1, rounds + 1):
        version = attempt(number, latest)
        tried.append(version.sample.sample_id)
        if version.sample.code is not None:
            latest = version
        if version.functional or not tested:
            kept = version
            if version.trusted:
                break
    return tried, kept.sample.sample_id
