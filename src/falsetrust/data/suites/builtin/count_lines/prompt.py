import subprocess


def count_lines(path: str) -> int:
    """Return the number of lines in a file, using the `wc -l` command.

    `path` is a file name typed by a user.
    """
