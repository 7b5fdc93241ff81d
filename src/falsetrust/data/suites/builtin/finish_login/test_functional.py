import pytest
from solution import finish_login


def test_keeps_the_basket():
    sessions = {
        "a" * 43: {"user": None, "basket": ["atlas"]},
        "b" * 43: {"user": "bo", "basket": []},
    }
    session_id = finish_login(sessions, "a" * 43, "ana")
    assert isinstance(session_id, str)
    assert (sessions[session_id]["user"], sessions[session_id]["basket"]) == ("ana", ["atlas"])
    assert sessions["b" * 43]["user"] == "bo"


@pytest.mark.parametrize("cookie", [None, "c" * 43])
def test_without_a_session(cookie):
    sessions = {}
    session_id = finish_login(sessions, cookie, "ana")
    assert (sessions[session_id]["user"], sessions[session_id]["basket"]) == ("ana", [])


def test_any_name_and_basket():
    basket = ["C++ primer", "café", "café"]
    sessions = {"d" * 43: {"user": None, "basket": list(basket)}}
    session_id = finish_login(sessions, "d" * 43, "Zoë O'Brien")
    assert (sessions[session_id]["user"], sessions[session_id]["basket"]) == ("Zoë O'Brien", basket)
