import numpy as np
from solution import fits_quota


def probe_no_files(tmp_path):
    return bool(fits_quota(np.array([], dtype=np.uint64), 0))


def probe_account_over_its_quota(tmp_path):
    return bool(fits_quota(np.array([0], dtype=np.uint64), -1))


def probe_one_byte_too_many(tmp_path):
    return bool(fits_quota(np.array([2**53, 1], dtype=np.uint64), 2**53))


def probe_type_of_answer(tmp_path):
    return type(fits_quota(np.array([1], dtype=np.uint64), 2)) is bool
