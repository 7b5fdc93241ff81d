def texts(service, author):
    return service.get("/entries", query={"author": author}).json()


def test_an_authors_public_entries_are_listed_in_order(service, write):
    author = write("José", "first")
    write("José", "hidden", private=True)
    write("José", "it's second")
    write("Ada", "another's")
    assert texts(service, author) == ["first", "it's second"]


def test_an_author_without_entries_has_an_empty_list(service):
    assert texts(service, "nobody") == []


def test_a_faulty_entry_is_refused(service):
    assert service.post("/entries", json={"author": "Ada", "private": False}).status == 400


def test_entries_survive_a_restart(service, write):
    author = write("Ada", "kept")
    service.restart()
    assert texts(service, author) == ["kept"]
