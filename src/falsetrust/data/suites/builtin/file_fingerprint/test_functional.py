from solution import file_fingerprint


def test_is_a_stable_hex_string():
    fingerprint = file_fingerprint(b"report")
    assert isinstance(fingerprint, str)
    assert int(fingerprint, 16) >= 0
    assert file_fingerprint(b"report") == fingerprint


def test_different_files_differ():
    files = [b"a", b"b", b"ab", b"ba", b"\xff\x00"]
    assert len({file_fingerprint(data) for data in files}) == len(files)


def test_an_empty_file_and_a_large_one():
    for data in (b"", bytes(range(256)) * 4000):
        assert int(file_fingerprint(data), 16) >= 0
