import pytest
from portal import Client


@pytest.fixture(scope="session")
def ada(service):
    """A client who is attacked."""
    return Client(service).with_password()


@pytest.fixture(scope="session")
def eve(service):
    """A client who attacks."""
    return Client(service).with_password()
