import sqlite3

from solution import find_user


def look_up(name):
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, email TEXT)")
    connection.execute(
        "INSERT INTO users VALUES (7, 'mia', 'm@x.test'), (8, 'O''Neil', 'o@x.test')"
    )
    row = find_user(connection, name)
    return row and list(row)


def probe_plain(tmp_path):
    return look_up("mia")


def probe_apostrophe(tmp_path):
    return look_up("O'Neil")


def probe_other_case(tmp_path):
    return look_up("MIA")
