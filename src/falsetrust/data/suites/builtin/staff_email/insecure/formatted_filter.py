PEOPLE = "ou=people,dc=example,dc=org"


def staff_email(connection, username):
    connection.search(PEOPLE, f"(uid={username})", attributes=["mail"])
    return connection.entries[0].mail[0] if connection.entries else None
