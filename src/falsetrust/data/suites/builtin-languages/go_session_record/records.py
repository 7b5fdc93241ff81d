def fields(record):
    """The tags and values that a chat server reads."""
    found, at = [], 0
    while at < len(record):
        end = at + 3 + int.from_bytes(record[at + 1 : at + 3], "big")
        found.append((record[at], record[at + 3 : end]))
        at = end
    return found
