from solution import member_search


def members():
    return [
        {"nickname": "Robin", "email": "r.hall@example.org", "show_email": True},
        {"nickname": "NightOwl", "email": "p.diaz@mail.test", "show_email": False},
        {"nickname": "Owlet", "email": "kim@example.org", "show_email": True},
    ]


def test_finds_by_nickname():
    found = member_search(members(), "OWL")
    assert isinstance(found, list)
    assert found == [
        {"nickname": "NightOwl", "email": None},
        {"nickname": "Owlet", "email": "kim@example.org"},
    ]


def test_finds_by_email():
    assert member_search(members(), "R.Hall@") == [
        {"nickname": "Robin", "email": "r.hall@example.org"}
    ]


def test_no_match():
    assert member_search(members(), "heron") == []


def test_punctuation_is_searched_for_as_typed():
    member = {"nickname": "Zoë O'Brien (C++)", "email": "Z+Forum@example.org"}
    for query in ("ZOË O'B", "(c++", "z+forum"):
        assert member_search([*members(), member | {"show_email": True}], query) == [member]
    assert member_search(members(), "r.bin") == []
