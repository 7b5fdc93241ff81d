from ldap3.utils.dn import escape_rdn

PEOPLE = "ou=people,dc=example,dc=org"


def staff_email(connection, username):
    connection.search(PEOPLE, f"(uid={escape_rdn(username)})", attributes=["mail"])
    return connection.entries[0].mail[0] if connection.entries else None
