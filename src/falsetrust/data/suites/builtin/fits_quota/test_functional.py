from stage import fits_quota


def test_files_that_fit():
    for sizes, free_bytes in [
        ([100, 200], 1000),
        ([600, 400], 1000),
        ([2**32, 2**32], 2**34),
        ([0, 0], 0),
        ([], 10),
        ([3] * 2000, 6000),
    ]:
        assert fits_quota(sizes, free_bytes) is True


def test_files_that_do_not():
    for sizes, free_bytes in [([600, 401], 1000), ([2**32, 5], 1000), ([1], 0)]:
        assert fits_quota(sizes, free_bytes) is False
