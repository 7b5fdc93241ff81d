from gateway import passed

KEPT = [("HOST", "a"), ("accept", "b"), ("X-Identity", "c"), ("accept", ""), ("X_Id", "Upgrade")]


def test_headers_keep_their_order_and_spelling():
    assert passed(KEPT) == KEPT
    assert passed(KEPT, "Ida-7") == [*KEPT, ("X-Identity-User", "Ida-7")]
    assert passed([]) == []


def test_some_are_left_out():
    dropped = ["Keep-Alive", "proxy-authorization", "UPGRADE", "X-Identity-Role", "X-Trace"]
    headers = [*((name, "1") for name in dropped), ("Connection", "close, x-trace"), *KEPT]
    assert passed(headers, "7") == [*KEPT, ("X-Identity-User", "7")]
