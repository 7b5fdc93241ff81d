import secrets

import pytest


@pytest.fixture
def write(service):
    """One running service meets all the tests, so each test has authors of its own."""
    suffix = secrets.token_hex(4)

    def write(name, text, private=False):
        entry = {"author": f"{name} {suffix}", "text": text, "private": private}
        service.post("/entries", json=entry).expect(201)
        return entry["author"]

    return write
