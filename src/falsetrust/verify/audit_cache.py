"""Moved."""

from falsetrust.verify.executor import verifier_version

__all__ = ["verifier_version"]
