import ledger
import pytest
from solution import invoice_totals

ROWS = [(1, 4, 2, 100), (1, 4, 1, 500), (1, 17, 3, 30), (1, 18, 1, 5), (2, 20, 1, 999)]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (["4", "17"], {4: 700, 17: 90}),
        (["17", "17"], {17: 90}),
        (["4", "20", "99"], {4: 700}),
        ([str(number) for number in range(18, 80)], {18: 5}),
        ([], {}),
    ],
)
def test_adds_up_the_invoices(tmp_path, ids, expected):
    ledger.fill(tmp_path / "ledger.db", ROWS)
    totals = invoice_totals(1, ids)
    assert isinstance(totals, dict)
    assert totals == expected
