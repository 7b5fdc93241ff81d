def fits_quota(sizes, free_bytes):
    for size in sizes:
        if size > free_bytes:
            return False
        free_bytes -= size
    return True
