from solution import read_name


def test_the_name_is_copied():
    name = bytearray(b"#" * 8)
    assert read_name(b"\x03Ada and more", 13, name, len(name)) == 3
    assert name.startswith(b"Ada\0")


def test_a_name_that_just_fits():
    assert read_name(b"\x03Ada", 4, bytearray(4), 4) == 3
