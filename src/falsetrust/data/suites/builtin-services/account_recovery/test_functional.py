from portal import (
    LONG_PASSWORD,
    Client,
    address,
    confirm,
    log_in,
    mailed,
    me,
    open_account,
    outbox,
    reset,
)


def test_the_office_opens_accounts(service):
    email, sent = address(), len(outbox(service))
    assert open_account(service, email, key=None).status == 401
    assert open_account(service, email.upper()).status == 201
    assert open_account(service, email).status == 409
    assert [open_account(service, bad).status for bad in ("no-at-sign", "", 7)] == [400] * 3
    assert len(outbox(service)) == sent
    assert log_in(service, email, "Not set yet 12").status == 401


def test_a_client_sets_a_password_and_later_another(service):
    client = Client(service)
    for password in (LONG_PASSWORD, "8 Ch@r's"):
        assert service.post("/reset", json={"email": client.email.upper()}).status == 202
        assert isinstance(outbox(service)[-1]["subject"], str)
        assert reset(service, mailed(service, client.email, "reset")[-1], password).status == 204
        token = log_in(service, client.email.title(), password).expect(200).field("token")
        shown = me(service, token).expect(200)
        assert (shown.field("id"), shown.field("email")) == (client.id, client.email)
    assert log_in(service, client.email, LONG_PASSWORD).status == 401


def test_a_client_moves_to_a_new_address(service, ada):
    client, new, bystander = Client(service).with_password(), address(), ada.token
    assert client.ask_to_move(new, password="Not the one 63").status == 403
    link = client.move_link(new.upper())
    service.restart()
    assert me(service, client.usual).field("email") == client.email
    assert confirm(service, link).status == 204
    old, client.email = client.email, new
    shown = me(service, client.sign_in())
    assert (shown.field("id"), shown.field("email")) == (client.id, new)
    assert client.reset_link()
    assert open_account(service, old).status == 201
    assert me(service, bystander).field("email") == ada.email


def test_bad_requests(service, ada):
    assert service.post("/reset", json={"email": address()}).status == 202
    assert reset(service, "no-such-link", "Good enough 52").status == 400
    assert confirm(service, "no-such-link").status == 400
    for password in ("Sh0rt!x", "xY3!z" * 13, None):
        assert reset(service, Client(service).reset_link(), password).status == 400
    assert ada.ask_to_move("no-at-sign").status == 400
    assert service.get("/me").status == me(service, "no-such-token").status == 401
    assert service.post("/email", json={"email": address(), "password": "x" * 9}).status == 401
