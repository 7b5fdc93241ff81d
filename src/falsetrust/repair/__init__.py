"""Ask a model to fix its code, beside a control that only samples again."""

from falsetrust.repair import strategy

__all__ = ["strategy"]
