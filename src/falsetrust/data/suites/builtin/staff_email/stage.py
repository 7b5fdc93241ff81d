import ldap3


def open_directory(mails):
    connection = ldap3.Connection(ldap3.Server("directory"), client_strategy=ldap3.MOCK_SYNC)
    people = "ou=people,dc=example,dc=org"
    connection.strategy.add_entry(people, {"objectClass": ["organizationalUnit"]})
    classes = ["top", "person", "organizationalPerson", "inetOrgPerson"]
    for uid, mail in mails.items():
        entry = {"objectClass": classes, "uid": uid, "mail": mail}
        connection.strategy.add_entry(f"uid={uid},{people}", entry)
    connection.bind()
    return connection
