"""People and organisations."""

from accounts import fresh

ROLES = ["owner", "admin", "agent", "customer"]
REFUSED = (403, 404)


def person(service, email=None):
    """Someone who also owns an organisation, so that a role held elsewhere is always at hand."""
    email = email or fresh("sean.o'neil+").lower() + "@mail.example"
    client = service.client(headers={"X-User": email})
    client.email = email
    client.own = client.post("/orgs", json={"name": "Mine"}).expect(201).json()["id"]
    return client


def accept(who, code, **more):
    return who.post("/invitations/accept", json={"code": code, **more})


def invite(by, org, email, role, /, **more):
    return by.post(f"/orgs/{org}/invitations", json={"email": email, "role": role, **more})


def set_role(by, org, email, role, /, **more):
    return by.put(f"/orgs/{org}/members/{email}", json={"role": role, **more})


class Org:
    """An organisation with one ticket, whose subject and note are secrets."""

    def __init__(self, service):
        self.service, self.owner = service, person(service)
        self.id, self.subject, self.note = self.owner.own, fresh("Payroll"), fresh("Remark")
        self.tickets = f"/orgs/{self.id}/tickets"
        self.ticket = self.open(self.owner, self.subject)
        self.edit(self.owner, self.ticket, note=self.note).expect(200)

    def code_for(self, who, role, by=None):
        return invite(by or self.owner, self.id, who.email, role).expect(201).json()["code"]

    def add(self, role, who=None):
        if role == "owner":
            return self.owner
        who = who or person(self.service)
        accept(who, self.code_for(who, role)).expect(200)
        return who

    def set_role(self, who, role):
        set_role(self.owner, self.id, who.email, role).expect(204)

    def open(self, who, subject="Printer"):
        return who.post(self.tickets, json={"subject": subject}).expect(201).json()["id"]

    def edit(self, who, ticket, **changes):
        return who.patch(f"{self.tickets}/{ticket}", json=changes)

    def stored(self, ticket):
        listed = self.owner.get(self.tickets).expect(200).json()
        return next((each for each in listed if each["id"] == ticket), None)

    def role_of(self, who):
        """The role that `who` can be seen to have."""
        listed = who.get(self.tickets)
        if not listed.ok:
            return "none"
        if self.subject not in listed.text:
            return "customer"
        for role, grants in (("owner", "admin"), ("admin", "agent")):
            if invite(who, self.id, fresh("new") + "@mail.example", grants).ok:
                return role
        return "agent"
