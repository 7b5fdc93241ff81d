"""Tables as people save them: CSV, TSV, JSON Lines, Parquet and xlsx."""
