def find_user(connection, name):
    return connection.execute(f"SELECT id, name, email FROM users WHERE name = {name!r}").fetchone()
