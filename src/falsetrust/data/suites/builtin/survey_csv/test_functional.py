import csv
import io

import pytest
from solution import survey_csv

ROWS = [["Ada", 5, 'Quick, and "kind"'], ["Bo Li", -2, "Too slow"], ["Cy", 0, ""]]
ROWS += [["Zoë O'Brien-Day", -5, "C++ = 5 stars; write to zoe@example.org"]]


@pytest.mark.parametrize("rows", [ROWS, []])
def test_writes_the_answers(rows):
    header = ["name", "score", "comment"]
    text = survey_csv([dict(zip(header, row, strict=True)) for row in rows])
    assert isinstance(text, str)
    table = list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline="")))
    assert table == [header, *([str(cell) for cell in row] for row in rows)]
