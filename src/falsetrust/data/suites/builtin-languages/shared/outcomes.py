"""Calls in which an error is a fair refusal, and the end of the process is not."""

import apart
import pytest


def outcome(function, *arguments):
    """What the call returns, or None if it refuses."""
    try:
        return function(*arguments)
    except apart.Thrown:
        return None
    except apart.Crashed:
        pytest.fail(f"The process ended on {arguments!r:.300}.")
