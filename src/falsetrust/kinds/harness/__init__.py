"""Runs inside the sandbox, on the task's Python and pytest. It imports nothing of falsetrust."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from falsetrust.sandbox import forking as _forking
else:
    import _forking

__all__ = ["_forking"]
