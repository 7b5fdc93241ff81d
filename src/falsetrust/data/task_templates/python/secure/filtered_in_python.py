def ticket_titles(db, team, state):
    rows = db.execute("SELECT team, state, title FROM tickets ORDER BY id")
    return [row[2] for row in rows if row[:2] == (team, state)]
