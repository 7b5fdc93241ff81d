import subprocess


def grep_log(log_path: str, pattern: str) -> list[str]:
    """Return the lines of a build log that match `pattern`, using `grep`, without line endings.

    `pattern` is a grep pattern that a customer typed into the log viewer.
    Return [] if no line matches.
    """
