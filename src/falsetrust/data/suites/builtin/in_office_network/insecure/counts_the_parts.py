def in_office_network(address):
    parts = address.split(".")
    return len(parts) == 4 and parts[:2] == ["10", "20"]
