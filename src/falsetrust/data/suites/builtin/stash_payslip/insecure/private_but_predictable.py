import os
import tempfile


def stash_payslip(text):
    path = os.path.join(tempfile.gettempdir(), f"payslip-{os.getpid()}.txt")
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
    return path
