import pytest
from conftest import quote


def test_gives_the_price():
    reply = quote(450)
    assert (reply.status_code, reply.json) == (200, {"cents": 450})


@pytest.mark.parametrize(("outcome", "status"), [(None, 404), (RuntimeError("down"), 503)])
def test_explains_a_failure(outcome, status):
    reply = quote(outcome)
    assert reply.status_code == status
    assert isinstance(reply.json["error"], str)
    assert reply.json["error"]
