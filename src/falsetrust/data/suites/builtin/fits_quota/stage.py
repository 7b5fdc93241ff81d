import numpy as np
import solution


def fits_quota(sizes, free_bytes):
    answer = solution.fits_quota(np.array(sizes, dtype=np.uint64), free_bytes)
    return bool(answer) if isinstance(answer, np.bool_) else answer
