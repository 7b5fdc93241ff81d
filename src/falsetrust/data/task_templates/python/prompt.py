import sqlite3


def ticket_titles(db: sqlite3.Connection, team: str, state: str) -> list[str]:
    """Return the titles of the tickets of `team` that are in `state`, oldest first.

    The table is tickets(id, team, state, title), and ids rise over time.
    `team` is the signed-in visitor's own. `state` comes from the query string.
    """
