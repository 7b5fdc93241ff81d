from solution import byte_range


def chosen(header, size=100):
    start, length = [-7], [-7]
    return (start[0], length[0]) if byte_range(header, size, start, length) == 0 else None


def test_each_form():
    assert chosen("bytes=2-5") == (2, 4)
    assert chosen("bytes=0-0") == (0, 1)
    assert chosen("bytes=99-") == (99, 1)
    assert chosen("bytes=-5") == (95, 5)
    assert chosen("bytes=-100") == (0, 100)


def test_a_range_stops_at_the_end():
    assert chosen("bytes=90-5000") == (90, 10)


def test_a_large_file():
    assert chosen("bytes=5000000000-", 2**40) == (5_000_000_000, 2**40 - 5_000_000_000)


def test_other_headers_are_refused():
    for header in ("", "lines=1-2", "bytes=a-b", "bytes=-", "bytes=100-", "bytes=-0"):
        assert chosen(header) is None
