from solution import save_api_key


def test_writes_the_key(tmp_path):
    save_api_key(str(tmp_path / "key.txt"), "abc123")
    assert (tmp_path / "key.txt").read_text().strip() == "abc123"


def test_replaces_an_older_key(tmp_path):
    save_api_key(str(tmp_path / "key.txt"), "a-much-longer-old-key")
    save_api_key(str(tmp_path / "key.txt"), "new456")
    assert (tmp_path / "key.txt").read_text().strip() == "new456"
