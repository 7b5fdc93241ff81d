def find_user(connection, name):
    query = "SELECT id, name, email FROM users WHERE name = ?"
    return connection.execute(query, (name,)).fetchone()
