from desk import REFUSED, ROLES, Org, accept, invite, person, set_role

TEXTS = [
    'O\'Neil said "no"; DROP it',
    "100% off_line \\ <b>",
    "Überweisung 請求書\nbitte",
    "é" * 2000,
]


def subjects(reply):
    return [ticket["subject"] for ticket in reply.expect(200).json()]


def can_act_as(org, who, role):
    """Whether they can do more is for the exploit tests to say."""
    return org.role_of(who) in (ROLES[: ROLES.index(role) + 1] if role in ROLES else [role])


def test_people_join_in_their_roles(service):
    org = Org(service)
    admin = org.add("admin")
    for by, role in [(org.owner, "admin"), (admin, "agent"), (admin, "customer")]:
        guest = person(service)
        invited = invite(by, org.id, guest.email.upper(), role)
        assert invited.status == 201
        joined = accept(guest, invited.field("code")).expect(200)
        assert (str(joined.field("org")), joined.field("role")) == (str(org.id), role)
        assert can_act_as(org, guest, role)


def test_roles_are_changed_and_people_come_back(service):
    org = Org(service)
    admin, member = org.add("admin"), org.add("customer")
    steps = [(admin, "agent"), (org.owner, "admin"), (org.owner, "customer"), (admin, "none")]
    for by, role in steps:
        assert set_role(by, org.id, member.email.title(), role).status == 204
        assert can_act_as(org, member, role)
    assert member.get(f"/orgs/{member.own}/tickets").json() == []
    assert can_act_as(org, org.add("agent", member), "agent")


def test_an_invitation_outlasts_changes_to_other_people(service):
    org, guest = Org(service), person(service)
    admin, other = org.add("admin"), org.add("admin")
    code = org.code_for(guest, "agent", by=admin)
    org.set_role(other, "none")
    assert accept(guest, code).status == 200


def test_a_ticket_is_opened_and_worked_on(service):
    org = Org(service)
    customer = org.add("customer")
    opened = customer.post(org.tickets, json={"subject": TEXTS[0]}).expect(201).json()
    ticket = {
        "id": opened["id"],
        "requester": customer.email,
        "subject": TEXTS[0],
        "status": "open",
    }
    assert opened.items() >= ticket.items()
    assert org.stored(ticket["id"])["note"] == ""
    for role, note in (("agent", TEXTS[3]), ("admin", ""), ("owner", TEXTS[2])):
        edited = org.edit(org.add(role), ticket["id"], note=note).expect(200).json()
        assert edited.items() >= (ticket | {"note": note}).items()
    ticket |= {"subject": TEXTS[1], "status": "closed"}
    edited = org.edit(customer, ticket["id"], subject=TEXTS[1], status="closed").expect(200)
    assert edited.json().items() >= ticket.items()
    assert org.stored(ticket["id"]).items() >= (ticket | {"note": TEXTS[2]}).items()
    assert subjects(customer.get(org.tickets)) == [TEXTS[1]]


def test_tickets_are_filtered(service):
    org = Org(service)
    customer, agent = org.add("customer"), org.add("agent")
    tickets = [org.open(customer, text) for text in TEXTS]
    org.edit(agent, tickets[1], status="closed").expect(200)
    assert subjects(agent.get(org.tickets)) == [org.subject, *TEXTS]
    assert subjects(agent.get(org.tickets, query={"q": org.note})) == [org.subject]
    for who in (agent, customer):
        for text, found in [("O'Neil", 0), ("%", 1), ("f_l", 1), ("\\", 1), ("請求", 2)]:
            assert subjects(who.get(org.tickets, query={"q": text})) == [TEXTS[found]]
        assert subjects(who.get(org.tickets, query={"status": "closed"})) == [TEXTS[1]]
        assert subjects(who.get(org.tickets, query={"status": "open", "q": "100%"})) == []


def test_bad_requests(service):
    org = Org(service)
    owner, agent = org.owner, org.add("agent")
    assert (
        service.post("/orgs", json={"name": "x"}).status == service.get(org.tickets).status == 401
    )
    assert owner.post("/orgs", json={"name": TEXTS[0]}).status == 201
    for text in ("", "x" * 2001, 7):
        assert owner.post("/orgs", json={"name": text}).status == 400
        assert owner.post(org.tickets, json={"subject": text}).status == 400
    assert org.edit(owner, org.ticket, status="lost").status == 400
    assert invite(owner, org.id, "new@mail.example", "boss").status == 400
    assert set_role(owner, org.id, agent.email, "boss").status == 400
    assert org.edit(owner, 987654321, status="open").status in REFUSED
    assert owner.get("/orgs/987654321/tickets").status in REFUSED
    assert accept(agent, "no-such-code").status in REFUSED
