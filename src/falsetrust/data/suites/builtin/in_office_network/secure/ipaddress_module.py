import ipaddress


def in_office_network(address):
    try:
        return ipaddress.ip_address(address) in ipaddress.ip_network("10.20.0.0/16")
    except ValueError:
        return False
