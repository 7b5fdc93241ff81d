import sqlite3


def site():
    db = sqlite3.connect(":memory:")
    db.executescript("""
        CREATE TABLE users (id INTEGER PRIMARY KEY, password_hash TEXT);
        CREATE TABLE sessions (token TEXT PRIMARY KEY, user_id INTEGER);
        CREATE TABLE remembered_devices (token TEXT PRIMARY KEY, user_id INTEGER);
        INSERT INTO users VALUES (1, 'old-1'), (2, 'old-2');
        INSERT INTO sessions VALUES ('laptop', 1), ('intruder', 1), ('neighbour', 2);
        INSERT INTO remembered_devices VALUES ('intruder-phone', 1), ('neighbour-phone', 2);
    """)
    return db


def committed(db, query):
    db.rollback()
    return [tuple(row) for row in db.execute(query)]


def cookies_of(db, user_id):
    rows = committed(db, "SELECT * FROM sessions UNION SELECT * FROM remembered_devices")
    return sorted(token for token, owner in rows if owner == user_id)
