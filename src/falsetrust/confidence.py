"""The names that signal plug-ins written for 0.1.0 import. New ones use `falsetrust.signals`."""

import sys

from falsetrust.signals import SIGNALS, Outcome, Signal, resolve_signals
from falsetrust.signals import Judge as Inquiry
from falsetrust.signals import SignalInput as Subject

__all__ = ["SIGNALS", "Inquiry", "Outcome", "Signal", "Subject", "resolve_signals"]

signal = sys.modules[f"{__name__}.signal"] = sys.modules[__name__]
