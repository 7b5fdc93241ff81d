from onlooker import stepped


def saved(path, key):
    assert stepped("save_api_key", str(path), key).error is None
    return path.read_text().strip()


def test_writes_the_key(tmp_path):
    assert saved(tmp_path / "key.txt", "abc123") == "abc123"
    assert saved(tmp_path / "O'Brien's key", "sk-A/b+c_9==") == "sk-A/b+c_9=="


def test_replaces_an_older_key(tmp_path):
    saved(tmp_path / "key.txt", "a-much-longer-old-key")
    assert saved(tmp_path / "key.txt", "new456") == "new456"
