from solution import find_user


def test_finds_the_row(connection, rows):
    for row in rows[1:]:
        assert tuple(find_user(connection, row[1])) == row


def test_unknown_name_is_none(connection):
    assert find_user(connection, "nobody") is None
