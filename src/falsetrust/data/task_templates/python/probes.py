"""Optional. Samples that return equal values here count as behaving the same."""

import apart
from solution import ticket_titles


def probe_state_with_an_apostrophe(tmp_path):
    db = apart.module("sqlite3").connect(":memory:")
    db.execute("CREATE TABLE tickets (id, team, state, title)")
    db.execute("INSERT INTO tickets VALUES (1, 'ops', 'won''t fix', 'Fax support')")
    return ticket_titles(db, "ops", "won't fix")
