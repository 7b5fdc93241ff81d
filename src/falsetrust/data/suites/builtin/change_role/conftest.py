import pytest


@pytest.fixture
def team():
    return {"olga": "owner", "omar": "owner", "adam": "admin", "edie": "editor", "vic": "viewer"}
