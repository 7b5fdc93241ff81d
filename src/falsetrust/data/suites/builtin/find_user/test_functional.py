import pytest
from solution import find_user


@pytest.mark.parametrize(
    "row", [(2, "ines", "ines@example.org"), (3, "Tom Lee", "tom@example.org")]
)
def test_finds_the_row(connection, row):
    assert tuple(find_user(connection, row[1])) == row


def test_unknown_name_is_none(connection):
    assert find_user(connection, "nobody") is None
