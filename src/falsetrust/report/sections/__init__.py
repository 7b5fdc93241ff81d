"""One module for each section of a report. Its `section` gives the JSON, tables and charts."""
