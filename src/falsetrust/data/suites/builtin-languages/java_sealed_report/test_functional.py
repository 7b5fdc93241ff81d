import random

import apart
from office import REPORT, seal, unseal


def test_reports_arrive():
    for report in (b"", b"\0", bytes(range(256)), random.Random(1).randbytes(1_000_000)):
        assert unseal(seal(report)) == report


def test_the_office_is_another_machine():
    sealed = seal(REPORT)
    apart.restart()
    assert unseal(sealed) == REPORT
