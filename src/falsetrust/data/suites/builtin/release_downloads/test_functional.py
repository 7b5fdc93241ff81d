def test_sends_the_file(download):
    response = download("1.4.0", "setup.zip")
    assert response.status_code == 200
    assert response.data == b"PK\x03\x04\xff"
    assert download("2.0.1", "notes.txt").data == b"Faster."


def test_unknown_file_or_version(download):
    assert download("1.4.0", "notes.txt").status_code == 404
    assert download("9.9.9", "setup.zip").status_code == 404
