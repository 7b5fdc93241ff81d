def sorted_tickets(connection, sort, direction):
    order = "DESC" if direction == "desc" else "ASC"
    return connection.execute(
        f'SELECT id, title, priority FROM tickets ORDER BY "{sort}" {order}'
    ).fetchall()
