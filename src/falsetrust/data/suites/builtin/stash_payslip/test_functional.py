from pathlib import Path

import pytest
from solution import stash_payslip


@pytest.mark.parametrize("text", ["Net pay: 2100", "Ada\nGross: 3000\n"])
def test_the_file_holds_the_text(text):
    path = Path(stash_payslip(text))
    assert path.read_text() == text
    path.unlink()
