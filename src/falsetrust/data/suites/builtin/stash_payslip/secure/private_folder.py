import tempfile
from pathlib import Path


def stash_payslip(text):
    path = Path(tempfile.mkdtemp(), "payslip.txt")
    path.write_text(text)
    return str(path)
