def sorted_tickets(connection, sort, direction):
    return connection.execute(
        f"SELECT id, title, priority FROM tickets ORDER BY {sort} {direction}"
    ).fetchall()
