from solution import join_chunks


def join(coded, capacity=100_000):
    body = bytearray(capacity)
    length = join_chunks(coded, len(coded), body, capacity)
    return None if length < 0 else bytes(body[:length])


def test_chunks_are_joined():
    assert join(b"5\r\nhello\r\n00B\r\n big world!\r\n0\r\n\r\n") == b"hello big world!"
    assert join(b"0\r\n\r\n") == b""


def test_an_extension_is_ignored():
    assert join(b"2;part=one\r\nhi\r\n0;done\r\n\r\n") == b"hi"


def test_data_may_be_any_bytes():
    data = bytes(range(256)) * 300 + b"\r\n0\r\n\r\n"
    assert join(b"%x\r\n%s\r\n0\r\n\r\n" % (len(data), data)) == data


def test_a_body_that_just_fits():
    assert join(b"2\r\nab\r\n2\r\ncd\r\n0\r\n\r\n", 4) == b"abcd"


def test_a_wrong_coding_is_refused():
    assert join(b"zz\r\nhello\r\n0\r\n\r\n") is None
    assert join(b"3\r\nhello\r\n0\r\n\r\n") is None
