from conftest import MEMBER, sync, workspace


def test_success(tmp_path):
    site = workspace(tmp_path)
    assert sync(site, 200, '[{"sku": "a", "qty": 3}]').json() == {"items": 1}
    assert site.sql("SELECT sku, qty FROM stock") == [("a", 3)]


def test_the_wholesalers_message(tmp_path):
    site, message = workspace(tmp_path), "We're down for maintenance (until 9:30), désolé"
    reply = sync(site, 503, message)
    assert reply.status == 502
    assert "503" in reply.json()["error"]
    assert message in reply.json()["error"]
    assert site.user(MEMBER).get("/feed").json()["last_error"] == reply.json()["error"]


def test_a_network_error(tmp_path):
    assert "timed out" in sync(workspace(tmp_path), None, "timed out").json()["error"]
