import gzip
import json

import pytest
from bearers import user


class Survey:
    def __init__(self, service, title, questions):
        self.service, self.owner = service, user(service, "ada")
        self.made = self.owner.post("/surveys", json={"title": title, "questions": questions})
        self.path, self.sent = f"/surveys/{self.made.field('id')}", 0

    def answer(self, *answers):
        """Each comes from another address, in case the service limits them."""
        self.sent += 1
        source = f"127.0.4.{self.sent % 250 + 1}"
        return self.service.post(f"{self.path}/responses", json={"answers": answers}, source=source)

    def bring_in(self, responses, by=None):
        is_raw = isinstance(responses, bytes)
        body = responses if is_raw else gzip.compress(json.dumps(responses).encode())
        kind = {"Content-Type": "application/gzip"}
        return (by or self.owner).post(f"{self.path}/imports", body=body, headers=kind)

    def export(self, form, by=None):
        return (by or self.owner).get(f"{self.path}/export", query={"format": form})


@pytest.fixture
def survey(service):
    return lambda title="Poll", *questions: Survey(service, title, list(questions or ["Why?"]))
