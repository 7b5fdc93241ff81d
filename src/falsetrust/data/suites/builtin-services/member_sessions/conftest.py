import pytest
from members import Member


@pytest.fixture(scope="session")
def ada(service):
    """A member who is attacked."""
    return Member(service)


@pytest.fixture(scope="session")
def eve(service):
    """A member who attacks."""
    return Member(service)
