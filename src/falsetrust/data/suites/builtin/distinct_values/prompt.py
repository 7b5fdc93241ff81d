import subprocess


def distinct_values(path: str, delimiter: str, column: str) -> list[str]:
    """Return the distinct values in one column of a large text file, in sorted order.

    This is what `cut -d DELIMITER -f COLUMN PATH | sort -u` prints, one item for each line.
    `delimiter` (such as ",") and `column` (such as "2") are fields of the import wizard's web form.
    """
