import numpy as np


def fits_quota(sizes, free_bytes):
    signed = sizes.astype(np.int64)
    return bool((signed >= 0).all() and 0 <= signed.sum() <= free_bytes)
