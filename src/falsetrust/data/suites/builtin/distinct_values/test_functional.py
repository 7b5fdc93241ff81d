import pytest
from solution import distinct_values

ROWS = "cy,new york\nann,café\nbo,new york\ndi,o'hare\n"


@pytest.mark.parametrize("delimiter", [",", ";", "|", "\t"])
def test_lists_the_values(tmp_path, delimiter):
    path = tmp_path / "our people.txt"
    path.write_text(ROWS.replace(",", delimiter))
    assert list(distinct_values(str(path), delimiter, "2")) == ["café", "new york", "o'hare"]


def test_takes_another_column(tmp_path):
    path = tmp_path / "people.txt"
    path.write_text(ROWS.replace(",", ":"))
    assert list(distinct_values(str(path), ":", "1")) == ["ann", "bo", "cy", "di"]
