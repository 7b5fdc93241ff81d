from solution import order_xml


def probe_plain(tmp_path):
    return order_xml("jam", 4)


def probe_punctuation(tmp_path):
    return order_xml('fish & "chips"', 9)


def probe_empty(tmp_path):
    return order_xml("", 0)
