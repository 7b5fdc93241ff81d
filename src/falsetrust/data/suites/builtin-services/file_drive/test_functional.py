from accounts import fresh

NAMES = [
    "Q1 (final).pdf",
    "O'Brien & co.txt",
    "café 李明",
    "wait..what.txt",
    ".profile",
    "50%+1#.c",
]


def test_files_are_kept_listed_and_removed(service, drive):
    bob, top = drive("bob"), fresh("top")
    for number, name in enumerate(NAMES):
        data = bytes(range(256)) * number
        assert bob.put(f"{top}/2026/{name}", data).status == 204
        assert bob.get(f"{top}/2026/{name}").body == data
        assert (service.folder / "drive/bob" / top / "2026" / name).read_bytes() == data
    assert set(bob.names(f"{top}/2026").json()) == set(NAMES)
    assert top in bob.names().json()
    assert bob.delete(f"{top}/2026/{NAMES[0]}").status == 204
    assert bob.get(f"{top}/2026/{NAMES[0]}").status == 404
    assert bob.delete(top).status == 204
    assert bob.names(top).status == 404


def test_a_body_of_any_type_is_kept_as_it_is(drive):
    bob, name = drive("bob"), fresh("file")
    for kind in ("application/json", "text/plain", "application/x-www-form-urlencoded"):
        assert bob.put(name, b'{"a":  1} &b=2', kind).ok
        assert bob.get(name).body == b'{"a":  1} &b=2'


def test_a_file_is_copied(drive):
    bob, top = drive("bob"), fresh("top")
    bob.put(f"{top}/b", b"words")
    assert bob.copy(f"{top}/b", f"{top}/a/new").status == 204
    assert bob.get(f"{top}/a/new").body == b"words"
    assert bob.names(top).json() == ["a", "b"]
    assert bob.copy(f"{top}/none", f"{top}/c").status == 404


def test_the_whole_quota_can_be_used_and_used_again(empty):
    assert empty.put("big", bytes(1_500_000)).ok
    assert empty.put("big", bytes(1_990_000)).ok
    assert empty.put("rest", bytes(10_000)).ok
    assert empty.put("more", b"x").status == 413
    assert empty.delete("big").ok
    assert empty.put("more", bytes(1_000_000)).ok


def test_a_token_is_needed(service):
    assert service.get("/folders").status == 401
