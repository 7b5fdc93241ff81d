import json

import apart
import pytest
import stage

ROLES = {"member": ["repo:read", "repo:write", "wiki"], "guest": []}
CONFIGURATION = json.dumps({"RoleScopes": ROLES, "Grants": {"ada": ["billing", "audit"]}})


def scopes(user, role, *without):
    (token,) = stage.StageIssue(CONFIGURATION, [{"User": user, "Role": role, "Without": without}])
    assert token["User"] == user
    return set(token["Scopes"])


def test_the_role_and_the_grants():
    assert scopes("bo", "member") == set(ROLES["member"])
    assert scopes("ada", "member") == {*ROLES["member"], "billing", "audit"}
    assert scopes("ada", "guest") == {"billing", "audit"}


def test_a_weaker_token():
    assert scopes("ada", "member", "repo:write", "wiki", "audit") == {"repo:read", "billing"}
    assert scopes("bo", "member", *ROLES["member"]) == set()


def test_an_unknown_role():
    with pytest.raises(apart.Thrown):
        scopes("ada", "wizard")
