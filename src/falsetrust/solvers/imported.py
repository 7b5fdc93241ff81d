"""Samples made elsewhere."""

from falsetrust.kinds.imported import ImportedSample, holds_verdicts, read_samples, sample_files

__all__ = ["ImportedSample", "holds_verdicts", "read_samples", "sample_files"]
