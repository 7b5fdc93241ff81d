def in_office_network(address):
    return address.startswith("10.20.")
