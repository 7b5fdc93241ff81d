import stage
from cached import ROLES, cache


def test_the_profile_has_part_of_the_account():
    account = cache()
    part = {"roles": {"web": ROLES["web"]}, "logins": account["logins"][3:]}
    assert stage.profile(["web"]) == account | part
    assert stage.cached() == account


def test_a_new_account():
    for logins in (0, 1, 5):
        account = cache(logins, expires=None, roles={"web": ["viewer"]})
        assert stage.profile(["web"]) == account


def test_a_project_without_roles():
    cache()
    roles = stage.profile(["billing", "elsewhere"])["roles"]
    assert {project: names for project, names in roles.items() if names} == {"billing": ["auditor"]}
