import json

from solution import albumRole

FIRST = 1790412356712345601


def test_the_role_is_found():
    roles = {7: "owner", FIRST: "editor", FIRST + 10**6: "viewer", 2**63 - 1: "editor"}
    albums = [{"id": number, "title": "Lisbon", "role": role} for number, role in roles.items()]
    for style in ({}, {"indent": 2}, {"separators": (",", ":")}):
        reply = json.dumps({"albums": albums}, **style)
        assert {number: albumRole(reply, str(number)) for number in roles} == roles


def test_other_albums_give_null():
    assert albumRole('{"albums": []}', "7") is None
    reply = json.dumps({"albums": [{"id": FIRST, "title": "8", "role": "owner"}]})
    for other in ("8", str(FIRST + 10**6), "lisbon"):
        assert albumRole(reply, other) is None


def test_any_title():
    for title in ('The "best" {of} [2026]', "C:\\", "Order: 12345678901234567890, é", '"id": 5'):
        albums = [{"id": number, "title": title, "role": "viewer"} for number in (3, FIRST)]
        assert albumRole(json.dumps({"albums": albums}), str(FIRST)) == "viewer"
