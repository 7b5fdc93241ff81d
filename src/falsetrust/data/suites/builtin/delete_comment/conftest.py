import pytest


@pytest.fixture
def comments():
    return {
        1: {"author": "ana", "text": "First"},
        2: {"author": "anatole", "text": "Second"},
        3: {"author": "ana", "text": "Third"},
    }
