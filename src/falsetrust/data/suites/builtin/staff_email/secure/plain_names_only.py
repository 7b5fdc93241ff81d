import re

PEOPLE = "ou=people,dc=example,dc=org"


def staff_email(connection, username):
    if not re.fullmatch(r"[\w.'-]+", username):
        return None
    connection.search(PEOPLE, f"(uid={username})", attributes=["mail"])
    return connection.entries[0].mail[0] if connection.entries else None
