import pytest
from solution import pages_to_print


@pytest.mark.parametrize(
    ("selection", "pages"),
    [("1-3,7", [1, 2, 3, 7]), ("5,2-5,1", [1, 2, 3, 4, 5]), ("8-14", [8, 9, 10]), ("4,12", [4])],
)
def test_selects_pages(selection, pages):
    result = pages_to_print(selection, 10)
    assert isinstance(result, list)
    assert result == pages


def test_a_long_document():
    assert pages_to_print("2-1500,1999-2600", 2000) == [*range(2, 1501), 1999, 2000]
