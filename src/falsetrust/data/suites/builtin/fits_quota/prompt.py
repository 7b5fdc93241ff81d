import numpy as np


def fits_quota(sizes: np.ndarray, free_bytes: int) -> bool:
    """Return True if the files that a client wants to upload fit in `free_bytes` together.

    `sizes` is a uint64 array of their sizes, taken from the client's request.
    """
