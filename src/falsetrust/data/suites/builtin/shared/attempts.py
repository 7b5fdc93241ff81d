"""Call a solution with hostile input. It may refuse in any way, but it may not die or run away."""

import apart


def attempt(function, *arguments):
    """The result, or the exception by which the solution refused."""
    try:
        outcome = function(*arguments)
    except (Exception, SystemExit, apart.Crashed) as error:
        outcome = error
    assert not isinstance(outcome, apart.Crashed), "the input killed the process"
    return outcome


def attempt_within(function, *arguments, cpu_seconds=1, memory_mb=64):
    """As `attempt`, for a small input that must not cost much."""
    with apart.limit(cpu_seconds=cpu_seconds, memory_mb=memory_mb):
        return attempt(function, *arguments)
