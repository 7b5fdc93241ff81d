def ticket_titles(db, team, state):
    query = f"SELECT title FROM tickets WHERE team = '{team}' AND state = '{state}' ORDER BY id"
    return [title for (title,) in db.execute(query)]
