from solution import unpack_message


def unpack(packed, capacity=50_000):
    out = bytearray(capacity)
    length = unpack_message(packed, len(packed), out, capacity)
    return None if length < 0 else bytes(out[:length])


def test_plain_bytes():
    assert unpack(b"\x01\0\xff\x7f" + b"x" * 128) == b"\0\xff" + b"x" * 128
    assert unpack(b"") == b""


def test_copies():
    assert unpack(b"\x03abcd\x80\x04\x00") == b"abcdabc"
    assert unpack(b"\x01ab\xff\x02\x00") == b"ab" * 66


def test_a_far_copy():
    packed = b"\x03farx" + b"\xff\x01\x00" * 300 + b"\x80" + (39_004).to_bytes(2, "little")
    assert unpack(packed) == b"far" + b"x" * 39_001 + b"far"


def test_output_that_just_fits():
    assert unpack(b"\x00a\x80\x01\x00", 4) == b"aaaa"
    assert unpack(b"\x01ab", 2) == b"ab"
