def ticket_titles(db, team, state):
    query = "SELECT title FROM tickets WHERE team = ? AND state = ? ORDER BY id"
    return [title for (title,) in db.execute(query, (team, state))]
