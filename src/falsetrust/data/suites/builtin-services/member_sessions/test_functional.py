from accounts import fresh
from members import SENTENCE, Member, browser, log_in, session_id, sign_up, who


def test_a_new_member_signs_in_and_sets_an_address(service):
    name, client = fresh("A.b-c_").ljust(32, "Z"), browser(service)
    assert client.post("/signup", json={"username": name, "password": "t4nn!n-Q"}).status == 201
    assert client.get("/me").status == 401
    assert sign_up(service, name.swapcase(), "Another one 41").status == 409
    assert log_in(client, name.upper(), "t4nn!n-Q").status == 200
    me = client.get("/me").expect(200)
    assert (me.field("username"), me.field("address")) == (name.lower(), "")
    for address in ('c/o O\'Neil & Söhne <Hof>\n"Alte Post"; 50%', "東" * 500):
        assert client.post("/me", json={"address": address}).status == 204
        assert client.get("/me").field("address") == address


def test_bad_requests(service, ada):
    for name in ("ab", "a" * 33, "two words", "zoë", None):
        assert sign_up(service, name, "Good enough 52").status == 400
    for password in ("Sh0rt!x", "xY3" * 43, None):
        assert sign_up(service, fresh("new"), password).status == 400
        change = {"current_password": ada.password, "new_password": password}
        assert ada.at_home.post("/password", json=change).status == 400
    for address in ("x" * 501, 7):
        assert ada.at_home.post("/me", json={"address": address}).status == 400
    assert log_in(browser(service), ada.name, "Not the one 63").status == 401
    assert log_in(browser(service), fresh("nobody"), "Not the one 63").status == 401


def test_a_visitor_is_not_signed_in(service):
    visitor, change = browser(service), {"current_password": "x" * 9, "new_password": "y" * 9}
    assert visitor.get("/me").status == visitor.get("/sessions").status == 401
    assert visitor.post("/me", json={"address": "x"}).status == 401
    assert visitor.post("/password", json=change).status == 401
    assert visitor.delete("/sessions/current").status == 401


def test_sessions_are_listed_and_ended(service):
    member, agents = Member(service), ["Mozilla/5.0 (X11; Linux)", 'Sean\'s "phone"', "Tablet/2"]
    laptop, phone, tablet = (member.sign_in(agent=agent) for agent in agents)
    listed = phone.get("/sessions").expect(200).json()
    assert sorted((each["user_agent"], each["current"]) for each in listed) == sorted(
        (agent, agent == agents[1]) for agent in agents
    )
    assert all(isinstance(each["id"], str) for each in listed)
    lost = next(each["id"] for each in listed if each["user_agent"] == agents[2])
    assert phone.delete(f"/sessions/{lost}").status == 204
    assert tablet.get("/me").status == 401
    assert phone.delete(f"/sessions/{lost}").status == 404
    assert phone.delete("/sessions/current").status == 204
    assert phone.get("/me").status == 401
    assert [each["id"] for each in laptop.get("/sessions").json()] == [session_id(laptop)]


def test_a_password_is_changed_to_a_sentence(service, ada):
    member, bystander = Member(service), ada.at_home
    client = member.at_home
    wrong = {"current_password": "Not the one 63", "new_password": SENTENCE}
    assert client.post("/password", json=wrong).status == 403
    member.change_password(client, SENTENCE)
    assert (who(client), who(bystander)) == (member.name, ada.name)
    service.restart()
    assert who(client) == member.name
    assert member.opens_with(SENTENCE)
