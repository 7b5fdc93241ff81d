"""A run's SQLite file."""

from falsetrust.store.reader import RunReader
from falsetrust.store.writer import RunWriter

__all__ = ["RunReader", "RunWriter"]
