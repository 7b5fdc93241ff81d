import apart
import pytest
from solution import inviteMember

ROLES = ["Viewer", "Editor", "Admin", "Owner"]


def invite(own, **request):
    return inviteMember({"email": "ada@example.com", "role": own}, request)


def test_an_equal_or_lower_role():
    for own in (1, 2, 3):
        for role in range(own + 1):
            member = invite(own, email="grace@example.com", role=ROLES[role])
            assert member == {"email": "grace@example.com", "role": role}


def test_the_default_is_viewer():
    email = "o'brien+team@mail.example.org"
    assert invite(2, email=email) == {"email": email, "role": 0}


def test_a_higher_role_is_refused():
    with pytest.raises(apart.Thrown):
        invite(1, email="grace@example.com", role="Admin")
