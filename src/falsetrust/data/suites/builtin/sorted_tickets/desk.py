import sqlite3


def open_desk(tickets, key="k"):
    connection = sqlite3.connect(":memory:")
    connection.execute(
        "CREATE TABLE tickets (id INTEGER PRIMARY KEY, title TEXT, priority INTEGER)"
    )
    connection.executemany("INSERT INTO tickets VALUES (?, ?, ?)", tickets)
    connection.execute("CREATE TABLE api_keys (secret TEXT)")
    connection.execute("INSERT INTO api_keys VALUES (?)", (key,))
    connection.commit()
    return connection
