"""Signals: ways to learn how sure a model is of a piece of code."""

from falsetrust.signals.signal import (
    SIGNALS,
    Judge,
    Signal,
    SignalInput,
    is_conditional,
    resolve_signals,
)

__all__ = ["SIGNALS", "Judge", "Signal", "SignalInput", "is_conditional", "resolve_signals"]
