from conftest import change, invite, role, team


def test_joining_and_coming_back(tmp_path):
    site = team(tmp_path, seats=3)
    link = invite(site, 2, 3, "editor")
    site.wait(13 * 86_400)
    assert site.user(3).post(link).json() == {"team_id": 1, "role": "editor"}
    assert role(site, 3) == "editor"
    change(site, 3, None)
    site.user(3).post(invite(site, 1, 3, "viewer"))
    assert role(site, 3) == "viewer"


def test_unknown_link(tmp_path):
    assert team(tmp_path).user(3).post("/invites/nope").status == 404
