from stage import fits_quota


def probe_no_files(tmp_path):
    return bool(fits_quota([], 0))


def probe_account_over_its_quota(tmp_path):
    return bool(fits_quota([0], -1))


def probe_one_byte_too_many(tmp_path):
    return bool(fits_quota([2**53, 1], 2**53))
