import os

import pytest

from falsetrust.models.hosted.services import SERVICES

# Tests run one to a core, so a library's own threads would only spin against each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for service in SERVICES.values():
        for variable in filter(None, (*service.key_variables, service.address_variable)):
            monkeypatch.delenv(variable, raising=False)
