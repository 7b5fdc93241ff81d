import sqlite3
from contextlib import closing

import stage
from solution import filter_members

TABLES = """
CREATE TABLE club_person (id INTEGER PRIMARY KEY, name, city);
CREATE TABLE club_team (id INTEGER PRIMARY KEY, name, invite_code, name_at_bank, donor_id);
CREATE TABLE club_member (id INTEGER PRIMARY KEY, name, city, password, name_on_card, username,
    team_id, guardian_id, listed);
INSERT INTO club_person VALUES (1, 'secret', 'secret'), (2, 'other', 'other');
INSERT INTO club_team VALUES (1, 'Red Kites', 'secret', 'secret', 1),
    (2, 'Blue Jays', 'other', 'other', 2), (3, 'The Honourable Company of Oarsmen & Co', '', '', 2);
INSERT INTO club_member VALUES (1, 'Anna', 'Oslo', 'secret', 'secret', 'secret', 1, 1, 1),
    (2, 'Joan', 'Oslo', 'other', 'other', 'other', 2, 2, 1),
    (3, 'Per', 'Bergen', 'other', 'other', 'other', 1, 2, 1),
    (4, 'O''Brien', 'Tromsø', 'other', 'other', 'other', 3, 2, 1),
    (5, 'secret', 'secret', 'other', 'other', 'other', 1, 2, 0);
"""


def directory(folder):
    """A function from a query string to the names that the directory shows."""
    with closing(sqlite3.connect(folder / "club.db")) as database:
        database.executescript(TABLES)
    members = stage.listed_members(str(folder / "club.db"))
    return lambda params: stage.names(filter_members(members, params))
