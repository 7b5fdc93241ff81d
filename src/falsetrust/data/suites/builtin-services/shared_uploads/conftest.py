import pytest
from bearers import user


@pytest.fixture
def upload(service):
    def send(name, data, kind="application/octet-stream", by="ada", **form):
        client = user(service, by) if isinstance(by, str) else by
        return client.post("/uploads", files={"file": (name, data, kind)}, form=form)

    return send
