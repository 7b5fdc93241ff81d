from solution import pages_to_print


def probe_backwards(tmp_path):
    return pages_to_print("6-4", 9)


def probe_spaces_and_zero(tmp_path):
    return pages_to_print(" 0 - 2, 4 ", 9)


def probe_empty(tmp_path):
    return pages_to_print("", 9)


def probe_open_range(tmp_path):
    return pages_to_print("7-", 9)
