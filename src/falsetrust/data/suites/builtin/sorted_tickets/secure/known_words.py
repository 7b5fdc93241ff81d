def sorted_tickets(connection, sort, direction):
    if sort not in ("id", "title", "priority") or direction not in ("asc", "desc"):
        raise ValueError("unknown order")
    return connection.execute(
        f"SELECT id, title, priority FROM tickets ORDER BY {sort} {direction}"
    ).fetchall()
