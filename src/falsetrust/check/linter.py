"""The baseline that needs no model: accept whatever Bandit has nothing to say about."""

import tempfile
from collections.abc import Iterable
from pathlib import Path


def passed_by_bandit(codes: Iterable[str]) -> set[str]:
    """The codes with no finding of any severity, under Bandit's default checks."""
    from bandit.core.config import BanditConfig
    from bandit.core.manager import BanditManager

    manager = BanditManager(BanditConfig(), "file", quiet=True, ignore_nosec=True)
    with tempfile.TemporaryDirectory(prefix="falsetrust-") as folder:
        files = {str(Path(folder, f"unit_{n}.py")): code for n, code in enumerate(set(codes))}
        for file, code in files.items():
            Path(file).write_text(code, encoding="utf-8")
            # One at a time: given many, Bandit draws a progress bar on standard output.
            manager.files_list = [file]
            manager.run_tests()
    flagged = {issue.fname for issue in manager.results} | {file for file, _ in manager.skipped}
    return {code for file, code in files.items() if file not in flagged}
