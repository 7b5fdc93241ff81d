def in_office_network(address: str) -> bool:
    """Return True if `address`, the text a client sent, is an IP address in 10.20.0.0/16."""
