"""One module for each topic of a report. A section holds its figures, tables and charts."""
