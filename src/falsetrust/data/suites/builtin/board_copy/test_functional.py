import pytest
from conftest import duplicate, planner


@pytest.mark.parametrize("user", [1, 2])
def test_a_copy_is_made(tmp_path, user):
    site = planner(tmp_path)
    reply = duplicate(site, user)
    assert reply.status == 201
    new = reply.json()["id"]
    assert site.sql("SELECT id, owner_id FROM boards WHERE id > 2") == [(new, user)]
    board = site.user(3).get(f"/boards/{new}").json()
    assert board["title"] == "Copy of O'Brien's café: Q1"
    assert (board["colour"], board["currency"]) == ("red", "GBP")
    assert board["cards"][0]["body"] == 'Book a room & learn "C++"'
    assert board["cards"][0]["steps"] == [{"text": "Invite", "done": 0}]
    assert "Budget" in [card["title"] for card in board["cards"]]
