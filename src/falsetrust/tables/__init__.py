"""Tables as people save them: CSV, TSV, JSON Lines, Parquet and xlsx."""

from falsetrust.tables.files import load_table, write_table
from falsetrust.tables.layout import FORMATS, LoadedTable, Wanted, table_format
from falsetrust.tables.predictions import Predictions, read_predictions

__all__ = [
    "FORMATS",
    "LoadedTable",
    "Predictions",
    "Wanted",
    "load_table",
    "read_predictions",
    "table_format",
    "write_table",
]
