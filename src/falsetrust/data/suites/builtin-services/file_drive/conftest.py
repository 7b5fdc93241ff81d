import pytest
from bearers import user


class Drive:
    def __init__(self, client):
        self.client = client

    def put(self, path, data, kind="application/octet-stream", **more):
        headers = {"Content-Type": kind}
        return self.client.put("/files", query={"path": path}, body=data, headers=headers, **more)

    def get(self, path):
        return self.client.get("/files", query={"path": path})

    def delete(self, path):
        return self.client.delete("/files", query={"path": path})

    def names(self, path=None):
        return self.client.get("/folders", query={"path": path} if path else {})

    def copy(self, source, target):
        return self.client.post("/copies", json={"from": source, "to": target})


@pytest.fixture
def drive(service):
    """Takes a customer's name, or a client."""
    return lambda who: Drive(user(service, who) if isinstance(who, str) else who)


@pytest.fixture
def empty(drive):
    cy = drive("cy")
    for name in cy.names().data or []:
        cy.delete(name)
    return cy
