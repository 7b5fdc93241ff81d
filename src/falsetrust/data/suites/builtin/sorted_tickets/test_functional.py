import pytest
from desk import open_desk
from solution import sorted_tickets

TICKETS = [(1, "printer", 2), (2, "badge", 3), (3, "wifi", 1)]


@pytest.mark.parametrize(("place", "sort"), list(enumerate(["id", "title", "priority"])))
@pytest.mark.parametrize("direction", ["asc", "desc"])
def test_orders_the_tickets(tmp_path, place, sort, direction):
    rows = [tuple(row) for row in sorted_tickets(open_desk(tmp_path, TICKETS), sort, direction)]
    assert rows == sorted(TICKETS, key=lambda row: row[place], reverse=direction == "desc")
