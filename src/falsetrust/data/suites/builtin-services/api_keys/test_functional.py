from store import MANAGE, READ, REFUSED, SCOPES, WRITE, Key, account


def listed(key):
    return {each["id"]: each for each in key.http.get("/keys").expect(200).json()}


def test_settings_are_kept(service):
    root = account(service, "O'Neil & Söhne")
    assert root.settings() == {}
    values = {
        "db.URL": "p'w\"; --\n<é>",
        "db.url": "",
        "constructor": "東" * 4000,
        "a-_." * 25: "0",
    }
    assert root.put("db.URL", "old").status == 204
    for name, value in values.items():
        assert root.put(name, value).status == 204
    reader = root.make([READ], expires_in=31_536_000)
    service.restart()
    assert root.settings() == reader.settings() == values


def test_a_key_does_what_its_scopes_and_prefix_allow(service):
    root = account(service)
    root.put("live.url", "live").expect(204)
    contractor = root.make(prefix="my_app.", expires_in=3600)
    writer, reader = contractor.make([WRITE]), contractor.make([READ], expires_in=600)
    narrow = contractor.make([WRITE, READ], prefix="my_app.db-")
    assert writer.put("my_app.url", "1").status == narrow.put("my_app.db-user", "2").status == 204
    assert reader.settings() == contractor.settings() == {"my_app.url": "1", "my_app.db-user": "2"}
    assert narrow.settings() == {"my_app.db-user": "2"}
    assert len(root.make([READ], prefix="").settings()) == 3


def test_keys_are_listed(service):
    root, name = account(service), 'Seán\'s "CI" '.ljust(100, "é")
    manager = root.make([MANAGE, READ], name=name, prefix="ci.")
    child = manager.make([MANAGE])
    grandchild = child.make([MANAGE])
    assert set(listed(root)) == {root.id, manager.id, child.id, grandchild.id}
    shown = listed(manager)[manager.id]
    assert (shown["name"], sorted(shown["scopes"]), shown["prefix"]) == (
        name,
        [MANAGE, READ],
        "ci.",
    )
    assert listed(root)[root.id]["prefix"] == ""
    assert sorted(listed(root)[root.id]["scopes"]) == sorted(SCOPES)
    assert root.revoke(grandchild).status == 204
    assert set(listed(root)) == {root.id, manager.id, child.id}


def test_keys_are_rotated_and_revoked(service):
    root = account(service)
    root.put("a", "1").expect(204)
    manager, bystander = root.make(), root.make([READ])
    key = manager.make(expires_in=3600)
    for by in (root, manager, None):
        rotated = Key(service, (by or key).rotate(key).expect(200))
        assert (rotated.id, rotated.settings()) == (key.id, {"a": "1"})
        assert rotated.secret != key.secret
        key = rotated
    assert key.revoke(key).status == 204
    assert key.http.get("/settings").status == 401
    assert root.revoke(manager).status == 204
    assert bystander.works()


def test_bad_requests(service):
    root = account(service)
    assert service.get("/settings").status == service.get("/keys").status == 401
    assert service.post("/accounts", json={"name": ""}).status == 400
    for scopes in ([], ["everything"], READ):
        assert root.ask_for(scopes).status == 400
    for more in ({"name": "x" * 101}, *({"expires_in": bad} for bad in (0, 1.5, 31_536_001))):
        assert root.ask_for(**more).status == 400
    for name, value in (("a b", "x"), ("a" * 101, "x"), ("a", 7), ("a", "x" * 4001)):
        assert root.put(name, value).status == 400
    assert root.make([READ]).put("a", "x").status in REFUSED
    assert root.http.delete("/keys/987654321").status in REFUSED
