"""Whether a run has been taken to its end."""

from falsetrust.errors import InputError
from falsetrust.store.reader import RunReader

_LEAST_SHARE = 0.9
"""A few samples may be out of reach for good, as where a prompt is too long for the model."""


def require_finished(run: RunReader) -> None:
    """For whatever is fitted on a run, and would be frozen on the tasks that came first."""
    facts = run.facts()
    planned = facts.get("planned", 0)
    ((verified,),) = run.query(
        "SELECT count(*) FROM samples JOIN verdicts USING (sample_id) WHERE parent_id IS NULL"
    )
    if facts.get("stopped_early", verified < planned) or verified < _LEAST_SHARE * planned:
        raise InputError(
            f"{run.folder} is not finished: it has {verified:,} verified samples of the "
            f"{planned:,} that were planned, and some may lack a confidence.",
            f"Finish the run first, with `falsetrust run --out {run.folder}`.",
        )
