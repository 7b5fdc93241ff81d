def fits_quota(sizes, free_bytes):
    return sum(sizes.tolist()) <= free_bytes
