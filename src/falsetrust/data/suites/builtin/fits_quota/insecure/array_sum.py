def fits_quota(sizes, free_bytes):
    return int(sizes.sum()) <= free_bytes
