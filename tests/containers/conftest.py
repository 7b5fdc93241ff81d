from contextlib import closing

import pytest
from support.containers import import_python, left_behind, private_podman

from falsetrust.sandbox import open_sandbox


@pytest.fixture(scope="module")
def store():
    with private_podman() as folder:
        yield folder
        assert not left_behind()


@pytest.fixture(scope="module")
def sandbox(store):
    import_python()
    with closing(open_sandbox("container")) as opened:
        yield opened
