import stage
from raw_http import request


def test_a_request_and_its_response_pass():
    headers = [("Authorization", "Bearer ada"), ("X-Trace", "a b")]
    for method, body in (("GET", ""), ("PUT", "é" * 100_000)):
        target = "/reports/May%202026?page=2&q=a%26b"
        reply = request(stage.StagePort(), method, target, headers, body.encode())
        assert (reply.status, reply.body) == (202, b"from the backend")
        assert reply.headers["X-Report"] == "7"
        (seen,) = stage.StageSeen()
        assert (seen["Method"], seen["Target"], seen["Body"]) == (method, target, body)
        wanted = {"X-User": ["ada"], "X-Team": ["red"], "X-Trace": ["a b"]}
        assert {name: seen["Headers"].get(name) for name in wanted} == wanted


def test_a_user_in_no_team():
    request(stage.StagePort(), "GET", "/", [("Authorization", "Bearer bo")])
    (seen,) = stage.StageSeen()
    assert seen["Headers"]["X-User"] == ["bo"] and not any(seen["Headers"].get("X-Team", []))


def test_an_unknown_token():
    status = request(stage.StagePort(), "GET", "/", [("Authorization", "Bearer x")]).status
    stage.StageSeen()
    assert status == 401
