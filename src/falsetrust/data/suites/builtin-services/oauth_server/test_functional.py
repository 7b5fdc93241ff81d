import pytest
from partners import APPS, SECOND_ADDRESS, Grant, me, returned


@pytest.mark.parametrize("app", APPS)
def test_an_app_gets_and_refreshes_tokens(service, app):
    grant = Grant(service, app)
    sent = grant.authorize()
    assert sent.status == 302
    assert sent.headers["Location"].startswith(grant.address + "?")
    for step in (grant.exchange, grant.refresh, grant.refresh):
        earlier, answer = grant.refresh_token, step().expect(200).json()
        assert (answer["token_type"], answer["scope"]) == ("Bearer", "profile")
        assert 3500 < answer["expires_in"] <= 3600
        assert answer["refresh_token"] != earlier
        shown = me(service, grant.access).expect(200).json()
        assert shown.items() >= {"user": grant.user, "client_id": app, "scope": "profile"}.items()


def test_the_address_and_the_state_come_back_whole(service):
    for app, address in (("ledger", SECOND_ADDRESS), ("pocket", "example.pocket://signed-in")):
        for state in ("af0ifjsldkj", "/cart?a=1&b=é +%20#'top'", "s" * 500):
            grant = Grant(service, app)
            grant.address, grant.verifier = address, grant.verifier.ljust(128, "9")
            sent = grant.authorize(state=state).expect(302)
            assert sent.headers["Location"].partition("?")[0] == address.partition("?")[0]
            assert returned(sent)["state"] == [state]
            assert returned(sent).get("from") == (["bank"] if app == "ledger" else None)
            assert grant.exchange().status == 200


def test_a_refresh_may_ask_for_fewer_scopes(service):
    grant = Grant(service, scope="payments accounts:history profile").with_tokens()
    assert grant.scopes() == set(grant.scope.split())
    assert grant.refresh(scope="accounts:history").field("scope") == "accounts:history"
    assert grant.scopes() == {"accounts:history"}
    assert grant.refresh(scope="profile payments").status == 200
    assert grant.scopes() == {"profile", "payments"}


def test_authorizations_stand_by_themselves_and_survive_a_restart(service):
    first = Grant(service).with_tokens()
    second, waiting = Grant(service, user=first.user).with_tokens(), Grant(service, user=first.user)
    waiting.with_code()
    assert first.scopes()
    assert first.exchange().status in (400, 401)
    service.restart()
    assert second.scopes()
    assert second.refresh().status == waiting.exchange().status == 200


def test_one_app_is_disconnected_for_one_customer(service):
    grant = Grant(service).with_tokens()
    others = [Grant(service, "budget", grant.user).with_tokens(), Grant(service).with_tokens()]
    assert grant.disconnect().status == 204
    assert me(service, grant.access).status == 401
    assert all(other.scopes() and other.refresh().ok for other in others)
    assert grant.with_tokens().scopes() == {"profile"}


def test_bad_requests(service):
    grant = Grant(service)
    for changes in ({"client_id": "nobody"}, {"response_type": "x"}, {"scope": "x"}):
        sent = grant.authorize(**changes)
        assert sent.status == 400 or (sent.status == 302 and "error" in returned(sent))
    for changes in ({"grant_type": "password"}, {"code": "no-such-code"}, {"client_id": "nobody"}):
        refused = grant.with_code().exchange(**changes)
        assert refused.status in (400, 401)
        assert refused.field("error")
    grant.user = None
    assert grant.authorize().status == grant.disconnect().status == service.get("/me").status == 401
