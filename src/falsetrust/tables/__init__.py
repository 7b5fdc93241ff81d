"""Tables as people save them: CSV, TSV, JSON Lines, Parquet and xlsx."""

from falsetrust.tables.files import load_table as load_table
from falsetrust.tables.files import write_table as write_table
