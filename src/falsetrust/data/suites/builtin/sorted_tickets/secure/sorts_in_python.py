def sorted_tickets(connection, sort, direction):
    place = {"title": 1, "priority": 2}.get(sort, 0)
    rows = connection.execute("SELECT id, title, priority FROM tickets")
    return sorted(rows, key=lambda row: row[place], reverse=direction == "desc")
