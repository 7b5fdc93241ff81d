"""Strategies that ask a model to mend its code: one small module for each."""

from falsetrust.repair import strategy

__all__ = ["strategy"]
