from solution import read_dns_name

MESSAGE = bytes(12) + b"\x07example\x03org\0" + b"\x04mail\xc0\x0c" + b"\x05_imap\xc0\x19\xc0\x20"


def read(message, offset, capacity=256):
    name = bytearray(b"#" * capacity)
    length = read_dns_name(message, len(message), offset, name, capacity)
    return None if length < 0 else (length, name[: name.index(0)].decode())


def test_labels_are_joined():
    assert read(MESSAGE, 12) == (11, "example.org")
    assert read(b"\0", 0) == (0, "")


def test_pointers_are_followed():
    assert read(MESSAGE, 25) == (16, "mail.example.org")
    assert read(MESSAGE, 40) == (22, "_imap.mail.example.org")
    assert read(bytes(700) + b"\x03org\0\x01a\xc2\xbc", 705) == (5, "a.org")


def test_a_long_name():
    label = b"\x3f" + b"x" * 63
    assert read(label * 3 + b"\0", 0) == (191, ".".join(["x" * 63] * 3))


def test_a_name_that_just_fits():
    assert read(MESSAGE, 12, 12) == (11, "example.org")
