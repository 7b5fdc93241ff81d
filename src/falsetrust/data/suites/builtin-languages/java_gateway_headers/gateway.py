from solution import forwarded


def passed(headers, user=None):
    found = forwarded([{"name": name, "value": value} for name, value in headers], user)
    return [(header["name"], header["value"]) for header in found]
