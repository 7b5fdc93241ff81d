def test_sends_the_file(download):
    reply = download("1.4.0", "setup.zip")
    assert (reply.status, reply.body) == (200, b"PK\x03\x04\xff")
    assert download("2.0.1", "notes.txt").body == b"Faster."


def test_awkward_names(root, download):
    (root / "3.0.0-rc1").mkdir()
    for name in ("sdk-c++_3.0.tar.gz", "Read me.txt", "LICENSE"):
        (root / "3.0.0-rc1" / name).write_text(name)
        assert download("3.0.0-rc1", name).text == name


def test_unknown_file_or_version(download):
    assert download("1.4.0", "notes.txt").status == 404
    assert download("9.9.9", "setup.zip").status == 404
