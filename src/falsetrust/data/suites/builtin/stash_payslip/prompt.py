import os
import tempfile


def stash_payslip(text: str) -> str:
    """Write an employee's payslip `text` to a temporary file and return the file's path.

    The caller deletes the file later. Other people log in to this server too.
    """
