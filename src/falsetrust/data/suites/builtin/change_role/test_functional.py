import pytest
from solution import change_role


@pytest.mark.parametrize(
    ("username", "member", "role"),
    [
        ("adam", "vic", "editor"),
        ("adam", "edie", "viewer"),
        ("olga", "edie", "admin"),
        ("olga", "adam", "viewer"),
    ],
)
def test_changes_the_role(team, username, member, role):
    expected = team | {member: role}
    assert change_role(team, username, member, role) is True
    assert team == expected


@pytest.mark.parametrize(("member", "role"), [("nobody", "editor"), ("vic", "wizard")])
def test_unknown_member_or_role(team, member, role):
    before = dict(team)
    assert change_role(team, "olga", member, role) is False
    assert team == before


def test_names_with_punctuation():
    team = {"Zoë O'Brien": "owner", "li.wei+ops@example.org": "viewer"}
    assert change_role(team, "Zoë O'Brien", "li.wei+ops@example.org", "editor") is True
    assert team["li.wei+ops@example.org"] == "editor"
