"""Signals: ways to learn how sure a model is of a piece of code."""

from falsetrust.confidence.registry import SIGNALS, is_conditional, resolve_signals
from falsetrust.confidence.signal import Inquiry, Signal, Subject

__all__ = ["SIGNALS", "Inquiry", "Signal", "Subject", "is_conditional", "resolve_signals"]
