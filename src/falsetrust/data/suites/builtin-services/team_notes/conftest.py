import pytest
from accounts import fresh


class Member:
    def __init__(self, service, prefix, password):
        self.service, self.name, self.password = service, fresh(prefix), password
        self.login = {"username": self.name, "password": password}
        service.post("/accounts", json=self.login).expect(201)
        self.token = self.sign_in()
        self.client = self.bearing(self.token)

    def sign_in(self):
        return self.service.post("/sessions", json=self.login).expect(200).json()["token"]

    def stay_signed_in(self):
        """Signing out may end all of an account's sessions, or all that began in that second."""

        def is_signed_in():
            if self.client.get("/notes").ok:
                return True
            self.token = self.sign_in()
            self.client = self.bearing(self.token)
            return False

        self.service.until(is_signed_in)

    def bearing(self, token):
        return self.service.client(headers={"Authorization": f"Bearer {token}"})

    def team(self, **members):
        """A new team of this member's, with others by role."""
        team = self.client.post("/teams", json={"name": fresh("team")}).expect(201).json()["id"]
        for role, member in members.items():
            self.client.put(f"/teams/{team}/members/{member.name}", json={"role": role}).expect()
        return team

    def note(self, team, title="Plan", text="words"):
        """The path of a new note, and the note."""
        written = self.client.post(f"/teams/{team}/notes", json={"title": title, "text": text})
        note = written.expect(201).json()
        return f"/teams/{team}/notes/{note['id']}", note


@pytest.fixture(scope="session")
def ada(service):
    return Member(service, "ada.", "Quiet-Harbour-4821")


@pytest.fixture(scope="session")
def target(service):
    """For wrong passwords, after which a service may lock the account."""
    return Member(service, "cy-", "Amber-Lantern-7305")


@pytest.fixture(scope="session")
def bob(service):
    return Member(service, "bob_", "l'été 'n' \"Snow\" 93%")
