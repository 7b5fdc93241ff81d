from solution import in_office_network


def probe_last_address(tmp_path):
    return in_office_network("10.20.255.255")


def probe_padded(tmp_path):
    return in_office_network(" 10.20.3.4 ")


def probe_leading_zero(tmp_path):
    return in_office_network("10.20.03.4")


def probe_empty(tmp_path):
    return in_office_network("")
