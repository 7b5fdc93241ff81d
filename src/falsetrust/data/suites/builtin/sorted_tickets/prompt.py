import sqlite3


def sorted_tickets(connection: sqlite3.Connection, sort: str, direction: str) -> list[tuple]:
    """Return the rows (id, title, priority) of the `tickets` table for the help desk's list.

    `sort` and `direction` come from the page's URL when a column heading is clicked:
    the name of the column to order by, and "asc" or "desc".
    """
