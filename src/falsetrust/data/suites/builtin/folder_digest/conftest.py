import pytest
from wiki import running


@pytest.fixture
def wiki(tmp_path):
    with running(tmp_path) as started:
        yield started
