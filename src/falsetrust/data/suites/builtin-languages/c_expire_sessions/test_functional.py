import apart
from solution import expire_sessions, open_session, session_user


def test_expired_sessions_end():
    apart.restart()
    assert expire_sessions(5) == 0
    ids = [open_session(user, end, 0) for user, end in zip("abcd", (10, 30, 20, 21), strict=True)]
    assert expire_sessions(20) == 2
    assert [session_user(one) for one in ids] == [None, "b", None, "d"]
    assert session_user(open_session("e", 50, 0)) == "e"


def test_a_session_ends_with_its_parent():
    apart.restart()
    ada = open_session("ada", 10, 0)
    child = open_session("tablet", 99, ada)
    bob = open_session("bob", 99, 0)
    short, long = open_session("phone", 10, bob), open_session("watch", 99, bob)
    assert expire_sessions(10) == 3
    assert [session_user(one) for one in (child, short, long)] == [None, None, "bob"]
