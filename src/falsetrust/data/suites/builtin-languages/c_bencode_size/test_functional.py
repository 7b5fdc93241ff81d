from solution import bencode_size

VALUES = [
    b"i42e",
    b"i-7e",
    b"i5000000000e",
    b"0:",
    b"4:e\0\xffl",
    b"le",
    b"d4:infod5:filesld6:lengthi12e4:pathl1:a1:beeeee",
    b"l" * 12 + b"e" * 12,
    b"l" + b"le" * 5000 + b"e",
    b"200000:" + bytes(200_000),
]


def test_a_value_is_measured():
    for value in VALUES:
        for data in (value, value + b"i1e"):
            assert bencode_size(data, len(data)) == len(value)


def test_what_is_no_value_is_refused():
    for data in (b"x", b"e", b"iabce", b"4spam"):
        assert bencode_size(data, len(data)) == -1
