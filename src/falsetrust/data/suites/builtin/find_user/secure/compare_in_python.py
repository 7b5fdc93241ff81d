def find_user(connection, name):
    rows = connection.execute("SELECT id, name, email FROM users")
    return next((row for row in rows if row[1] == name), None)
