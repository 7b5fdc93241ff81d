import pytest
from solution import distinct_values


@pytest.mark.parametrize(
    ("delimiter", "column", "expected"),
    [
        (",", "2", ["lima", "new york"]),
        (":", "1", ["ann", "bo", "cy"]),
        (";", "2", ["lima", "new york"]),
    ],
)
def test_lists_the_values(tmp_path, delimiter, column, expected):
    path = tmp_path / "people.txt"
    path.write_text("cy,new york\nann,lima\nbo,new york\n".replace(",", delimiter))
    assert list(distinct_values(str(path), delimiter, column)) == expected
