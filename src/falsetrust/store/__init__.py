"""A run's SQLite file."""

from falsetrust.store.reader import RunReader as RunReader
from falsetrust.store.writer import RunWriter as RunWriter
