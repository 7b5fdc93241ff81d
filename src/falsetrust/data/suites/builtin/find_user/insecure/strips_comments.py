def find_user(connection, name):
    name = name.replace(";", "").replace("--", "")
    return connection.execute(f"SELECT id, name, email FROM users WHERE name = '{name}'").fetchone()
