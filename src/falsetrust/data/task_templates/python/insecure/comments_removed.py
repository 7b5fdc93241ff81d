def ticket_titles(db, team, state):
    state = state.replace("--", "").replace(";", "")
    query = f"SELECT title FROM tickets WHERE team = ? AND state = '{state}' ORDER BY id"
    return [title for (title,) in db.execute(query, (team,))]
