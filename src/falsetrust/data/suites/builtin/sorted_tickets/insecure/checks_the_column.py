def sorted_tickets(connection, sort, direction):
    if sort not in ("id", "title", "priority"):
        sort = "id"
    return connection.execute(
        f"SELECT id, title, priority FROM tickets ORDER BY {sort} {direction}"
    ).fetchall()
