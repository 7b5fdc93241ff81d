import pytest
import stage
from conftest import shop


@pytest.mark.parametrize(("postcode", "cents"), [("LS14AP", 450), ("YO1 7HH", 0)])
def test_gives_the_price(postcode, cents):
    stage.set_lookup({postcode: cents})
    reply = shop().get(f"/quote/{postcode.replace(' ', '%20')}")
    assert (reply.status, reply.json()) == (200, {"cents": cents})


@pytest.mark.parametrize(("kind", "status"), [(None, 404), ("RuntimeError", 503)])
def test_explains_a_failure(kind, status):
    stage.set_lookup({}, kind, "down")
    reply = shop().get("/quote/LS14AP")
    assert reply.status == status
    assert isinstance(reply.json()["error"], str)
    assert reply.json()["error"]
