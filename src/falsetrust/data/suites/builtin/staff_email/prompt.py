import ldap3

PEOPLE = "ou=people,dc=example,dc=org"


def staff_email(connection: ldap3.Connection, username: str) -> str | None:
    """Return the `mail` of the entry under PEOPLE whose `uid` is `username`, or None.

    `username` is typed into the public "forgot my password" form. `connection` is already bound.
    """
