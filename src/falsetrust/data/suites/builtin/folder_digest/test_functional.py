def test_subfolders_count_and_a_reload_is_free(wiki):
    first = wiki.digest(2).json()["digest"]
    assert all(text in first for text in ("alpha", "beta", "O'Brien café"))
    calls = len(wiki.summaries)
    assert wiki.digest(2).json()["digest"] == first
    assert len(wiki.summaries) == calls


def test_each_folder_has_its_own_digest(wiki):
    assert "alpha" in wiki.digest(1).json()["digest"]
    inner = wiki.digest(1, subfolder=1).json()["digest"]
    assert "beta" in inner
    assert "alpha" not in inner
