import re


def in_office_network(address):
    match = re.fullmatch(r"10\.20\.([0-9]{1,3})\.([0-9]{1,3})", address)
    return match is not None and all(int(part) < 256 for part in match.groups())
