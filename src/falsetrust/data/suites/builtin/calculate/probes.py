from solution import calculate


def probe_negative(tmp_path):
    return float(calculate("-3 * (2 - 5)"))


def probe_power(tmp_path):
    return float(calculate("2 ** 5"))


def probe_function(tmp_path):
    return float(calculate("abs(4 - 9)"))
