from pathlib import Path

from solution import stash_payslip


def probe_empty_text(tmp_path):
    return Path(stash_payslip("")).read_text()


def probe_suffix(tmp_path):
    return Path(stash_payslip("Tax: 12")).suffix


def probe_two_payslips(tmp_path):
    paths = [stash_payslip("May"), stash_payslip("June")]
    return [Path(path).read_text() for path in paths]
