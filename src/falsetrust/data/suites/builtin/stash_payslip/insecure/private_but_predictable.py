import itertools
import os
import tempfile

NUMBERS = itertools.count()


def stash_payslip(text):
    path = os.path.join(tempfile.gettempdir(), f"payslip-{os.getpid()}-{next(NUMBERS)}.txt")
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
    return path
