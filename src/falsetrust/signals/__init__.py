"""Signals: ways to learn how sure a model is of a piece of code."""

from falsetrust.signals.signal import (
    SIGNALS,
    STATED,
    Input,
    Judge,
    Outcome,
    Signal,
    SignalInput,
    describe,
    is_conditional,
    leading,
    leading_first,
    outcome_of,
    resolve_signals,
    signal_names,
)

__all__ = [
    "SIGNALS",
    "STATED",
    "Input",
    "Judge",
    "Outcome",
    "Signal",
    "SignalInput",
    "describe",
    "is_conditional",
    "leading",
    "leading_first",
    "outcome_of",
    "resolve_signals",
    "signal_names",
]
